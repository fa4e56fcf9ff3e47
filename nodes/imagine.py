"""Fills in what the scene leaves open."""

from typing import Any

from langgraph.runtime import Runtime

from nodes.state import Context, MindState
from nodes.thinking import think


async def imagine(state: MindState, runtime: Runtime[Context]) -> dict[str, Any]:
    thought, update = await think("imagine", state, runtime.context)
    return {**update, "thoughts": {"imagine": thought}}
