"""What the three thinking nodes have in common."""

import re
from typing import Any

from engines.tokens import clip
from nodes.cleaning import without_reasoning
from nodes.state import Context, MindState
from story.words import sentences

_FIELD = re.compile(r"^[\s*#-]*([^:\n*]{1,70}?)\**:[ \t*]*(.+)$", re.MULTILINE)
_UNFILLED = re.compile(r"^[^:\n]*: *\((one |a few).*$", re.MULTILINE)  # the form, echoed


async def think(mind: str, state: MindState, context: Context) -> tuple[str, dict[str, Any]]:
    """The mind's thought, and the update that records its call."""
    question = state["questions"][mind]
    answer = await context.foresight.answer(mind, question, rehearsal=state["turn"].rehearsal is not None)
    text = clip(_UNFILLED.sub("", without_reasoning(answer.text)).strip(), question.answer_tokens * 3 // 2)
    if answer.report.finish == "length" and len(parts := sentences(text + " ")) > 1:
        text = text.removesuffix(parts[-1]).strip()  # out of budget: no error, but drop the stump
    return text, {"calls": [answer.call]}


def fields(thought: str) -> dict[str, str]:
    """The `Label: value` rows of a thought."""
    return {label.casefold(): value.strip(" *") for label, value in reversed(_FIELD.findall(thought))}
