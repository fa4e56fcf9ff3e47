"""What the character feels, and about whom."""

import re
from typing import Any

from langgraph.runtime import Runtime

from nodes.state import Context, MindState
from nodes.thinking import question_for, think

MOST_WORDS = 3
_FIELD = re.compile(r"^[\s*#(-]*([^:\n*]{1,70}?)\**:[ \t*]*([^:\n]+)$", re.MULTILINE)


async def emotional(state: MindState, runtime: Runtime[Context]) -> dict[str, Any]:
    prompt = state["prompt"]
    thought, update = await think("emotional", question_for("emotional", prompt), state, runtime.context)
    said = {
        label.casefold(): value.strip(" *.!()").lower() for label, value in reversed(_FIELD.findall(thought))
    }
    felt = {label: value for label, value in said.items() if len(value.split()) <= MOST_WORDS}
    attitudes = {prompt.other: felt["attitude"]} if felt.get("attitude") else {}
    return {**update, "mood": felt.get("mood", ""), "attitudes": attitudes}
