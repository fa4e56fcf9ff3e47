"""Works out what the character knows and wants, and checks it against their card."""

from typing import Any

from langgraph.runtime import Runtime

from nodes.state import Context, MindState
from nodes.thinking import fields, think
from story.card import pointed_at


async def rational(state: MindState, runtime: Runtime[Context]) -> dict[str, Any]:
    thought, update = await think("rational", state, runtime.context)
    card = state["prompt"].view.card
    assert card

    return {
        **update,
        "thoughts": {"rational": thought},
        "aim": fields(thought).get("wants", ""),
        "facts": pointed_at(card, thought),
    }
