"""What the three thinking nodes have in common."""

import re
from typing import Any

from engines.tokens import clip
from nodes.cleaning import without_reasoning
from nodes.prompt import Prompt
from nodes.question import Question, cost
from nodes.state import Context, MindState
from nodes.wording import render_with_opening
from story.card import facts_of
from story.words import keywords, sentences

IMAGINE_TOKENS = 20
WHOLE_TOKENS = 28  # for a mind with all of the weight; each one delays the first word
LEAST_TOKENS = 14
OPENING_TOKENS = 5  # the words that an answer is told to begin with
RESTATING_TOKENS = 36
# The reply is shown an answer twice, and estimates run high.
THINKING_TOKENS = (IMAGINE_TOKENS + 2 * RESTATING_TOKENS + LEAST_TOKENS) * 2
_ABOUT_THE_ASKER = re.compile(r"\b(I|[Mm]y)\b")
# Such as "A firework left her deaf".
_DONE_TO_THEM = re.compile(r"(?!.*\b(she|he|they|you|I)\b).*\b(her|him|his|them|their)\b", re.IGNORECASE)
_UNFILLED = re.compile(r"^[^:\n]*: *\((word|a few).*$", re.MULTILINE | re.IGNORECASE)  # the form, echoed
_LAST_PART = re.compile(r"(?<=.{24}),[^,]*$|\s+\S+$")  # an early comma only ends an opening phrase


def question_for(mind: str, prompt: Prompt, *, before_last_line: bool = False) -> Question:
    view, card, evidence = prompt.view, prompt.card, prompt.evidence
    share = getattr(card, mind, 0) / (card.rational + card.emotional or 1)
    begun = prompt.engine.takes_openings  # a word is read sooner than it is written
    task, opening = render_with_opening(
        mind,
        name=card.name,
        other=prompt.other,
        style=view.stage.style,
        turn=len(view.lines),
        asked=prompt.cue if prompt.asked else "",
        touchy=evidence.touchy,
        cornered=prompt.cornered,
        after=any(line.speaker != card.name for line in view.lines[-1:]),
        facts=prompt.reminder(evidence.facts),
        own=not set(evidence.facts).isdisjoint(facts_of(card)),
        pronoun=_pronoun(prompt),
        sure=evidence.sure,
        share=share,
        mind=getattr(card.minds, mind),
        begun=begun,
    )
    opening = opening if begun else ""
    tokens = _budget(mind, share, prompt) - cost(opening)
    return prompt.ask(task, tokens, before_last_line=before_last_line).begun_with(opening)


def _pronoun(prompt: Prompt) -> str:
    """Without one, an answer stays in the third person; with the wrong one, "His aunt paid" is "I paid"."""
    best, card = next(iter(prompt.evidence.facts), ""), prompt.card
    if best not in facts_of(card):
        return " you" if _ABOUT_THE_ASKER.search(prompt.cue) and (prompt.other in best or not best) else ""
    if not prompt.evidence.sure:  # another sentence may be the answer
        return ""
    if best.startswith(("Her ", "His ", "Their ", "My ", "Your ", f"{card.name}'s ")):
        return " my"
    return "" if _DONE_TO_THEM.match(best) and card.name not in best else " I"


def _budget(mind: str, share: float, prompt: Prompt) -> int:
    if mind == "imagine":
        return IMAGINE_TOKENS
    tokens = max(LEAST_TOKENS, round(WHOLE_TOKENS * share))
    if mind == "emotional":
        return tokens
    if prompt.evidence.sure:  # half a fact is worse than none
        fact = prompt.reminder(prompt.evidence.facts)
        return max(tokens, min(cost(fact) + 2 * OPENING_TOKENS, RESTATING_TOKENS))
    return tokens + (2 * OPENING_TOKENS if prompt.asked else cost(prompt.card.name))


async def think(
    mind: str, question: Question, state: MindState, context: Context
) -> tuple[str, dict[str, Any]]:
    """The mind's thought, and the update that records it."""
    answer = await context.foresight.answer(mind, question, rehearsal=state["turn"].rehearsal is not None)
    text = _UNFILLED.sub("", without_reasoning(answer.text)).strip()
    if question.opening or mind == "imagine":  # in role-play, "wants to" or "I carry" goes on as an *action*
        text = text.replace("*", "")
    most = (question.answer_tokens + cost(question.opening)) * 2
    text = clip(text.removeprefix(f"{state['prompt'].view.name}:").strip(), most)
    if answer.report.finish == "length":  # out of budget, which is no error
        text = _without_stump(text)
    if question.opening.startswith(text):  # the model added nothing
        text = ""
    return text, {"thoughts": {mind: text}, "calls": [answer.call]}


def _without_stump(text: str) -> str:
    """Drops an unfinished sentence or, if there is only the one, its last clause or word."""
    if text[-1:] in ".!?。":
        return text
    *whole, stump = sentences(text + " ")
    if whole:
        return text.removesuffix(stump).strip()
    words = _LAST_PART.sub("", text, count=1).split()
    while words[1:] and words[-1].islower() and not keywords(words[-1]):  # such as "and into the"
        words.pop()
    return " ".join(words).rstrip(",;")
