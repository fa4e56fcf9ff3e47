"""What the three thinking nodes have in common."""

import re
from typing import Any

from engines.tokens import clip
from nodes.cleaning import without_reasoning
from nodes.prompt import Prompt
from nodes.question import Question, cost
from nodes.state import Context, MindState
from nodes.wording import render
from story.words import sentences

IMAGINE_TOKENS = 28
WHOLE_TOKENS = {"rational": 36, "emotional": 28}  # with all of the weight; each one delays the first word
LEAST_TOKENS = 14
THINKING_TOKENS = (IMAGINE_TOKENS + max(WHOLE_TOKENS.values()) + LEAST_TOKENS) * 2  # estimates run high
_UNFILLED = re.compile(r"^[^:\n]*: *\((word|a few).*$", re.MULTILINE)  # the form, echoed


def question_for(mind: str, prompt: Prompt, *, before_last_line: bool = False) -> Question:
    view, card = prompt.view, prompt.card
    share = getattr(card, mind, 0) / (card.rational + card.emotional or 1)
    task = render(
        mind,
        name=card.name,
        other=prompt.other,
        style=view.stage.style,
        turn=len(view.lines),
        asked=prompt.cue if prompt.asked else "",
        after=next((line.speaker for line in view.lines[-1:] if line.speaker != card.name), None),
        facts=prompt.reminder(),
        share=share,
        mind=getattr(card.minds, mind),
    )
    tokens = IMAGINE_TOKENS if mind == "imagine" else max(LEAST_TOKENS, round(WHOLE_TOKENS[mind] * share))
    if mind == "rational":  # it begins with the name
        tokens += cost(card.name)
    return prompt.ask(task, tokens, before_last_line=before_last_line)


async def think(
    mind: str, question: Question, state: MindState, context: Context
) -> tuple[str, dict[str, Any]]:
    """The mind's thought, and the update that records it."""
    answer = await context.foresight.answer(mind, question, rehearsal=state["turn"].rehearsal is not None)
    text = _UNFILLED.sub("", without_reasoning(answer.text)).strip()
    text = clip(text.removeprefix(f"{state['prompt'].view.name}:").strip(), question.answer_tokens * 2)
    if answer.report.finish == "length":  # out of budget: no error, but drop the stump
        parts = sentences(text + " ")
        stump = parts[-1] if len(parts) > 1 else "".join(text.split()[1:][-1:])
        text = text.removesuffix(stump).strip() if stump[-1:] not in ".!?。" else text
    return text, {"thoughts": {mind: text}, "calls": [answer.call]}
