"""Works out what the character knows and wants, and checks it against their card."""

import re
from typing import Any

from langgraph.runtime import Runtime

from nodes.state import Context, MindState
from nodes.thinking import think
from story.card import pointed_at

_WANTS = re.compile(r"\b(?:I want|wants):? (.+)", re.IGNORECASE)


async def rational(state: MindState, runtime: Runtime[Context]) -> dict[str, Any]:
    thought, update = await think("rational", state, runtime.context)
    card = state["prompt"].view.card
    assert card
    wants = list(_WANTS.finditer(thought))
    return {
        **update,
        "thoughts": {"rational": thought},
        "aim": wants[-1][1].strip() if wants else "",
        "facts": pointed_at(card, thought),
    }
