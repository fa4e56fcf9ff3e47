"""Works out what the character knows and wants."""

from typing import Any

from langgraph.runtime import Runtime

from nodes.state import Context, MindState
from nodes.thinking import fields, think


async def rational(state: MindState, runtime: Runtime[Context]) -> dict[str, Any]:
    thought, update = await think("rational", state, runtime.context)
    return {**update, "thoughts": {"rational": thought}, "aim": fields(thought).get("wants", "")}
