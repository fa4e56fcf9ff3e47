"""Gradio's `Blocks`, made cheap enough to stream to a hundred tabs."""

from typing import Any

import gradio as gr
from gradio.block_function import BlockFunction
from gradio.state_holder import SessionState
from pydantic import BaseModel


class LeanBlocks(gr.Blocks):
    """For handlers that yield `{component: value}`, with plain values and no files.

    At every yield, the stock method builds each unchanged output anew and works out its JSON schema, for
    features that the page does not use. That took two thirds of a busy server's time.
    """

    async def postprocess_data(
        self, block_fn: BlockFunction, predictions: Any, state: SessionState | None
    ) -> list[Any]:
        if len(block_fn.outputs) < 2 or not isinstance(predictions, dict):
            return await super().postprocess_data(block_fn, predictions, state)
        outputs: list[Any] = list(block_fn.outputs)
        values = (
            part.postprocess(predictions[part]) if part in predictions else gr.skip() for part in outputs
        )
        return [value.model_dump() if isinstance(value, BaseModel) else value for value in values]
