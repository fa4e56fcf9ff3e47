"""The step before thinking: gathers what the speaker knows, and shares out the thinking budget."""

import asyncio
from dataclasses import replace
from typing import Any

from langgraph.runtime import Runtime

from engines.base import Engine
from nodes.events import Notice, Status
from nodes.prompt import Prompt, Question
from nodes.state import Context, MindInput, Turn
from nodes.summary import STEPS_PER_REPLY, unsummarised
from nodes.wording import render
from settings.character import Character
from story.card import asked_about
from story.view import View, view_for

IMAGINE_TOKENS = 30
WEIGHED_TOKENS = 60  # shared between `rational` and `emotional`
LEAST_TOKENS = 16
THINKING_TOKENS = (IMAGINE_TOKENS + WEIGHED_TOKENS + LEAST_TOKENS) * 3 // 2  # estimates run high
RECALLED_LINES = 5


async def brief(state: MindInput, runtime: Runtime[Context]) -> dict[str, Any]:
    context, turn = runtime.context, state["turn"]
    view = view_for(context.chat, turn.line, turn.rehearsal or turn.continues)
    prompt = await prompt_for(view, context)
    if view.card and view.lines and view.lines[-1].text:
        prompt = await asyncio.to_thread(_reminded, prompt, view.card, context)
    questions = _questions(prompt, view.card, turn, context) if view.card and prompt.thinking else {}
    context.foresight.keep_only(questions.values())
    if view.card and not turn.rehearsal and unsummarised(prompt):
        context.summaries_due[view.name] = STEPS_PER_REPLY
    return {"prompt": prompt, "questions": questions}


async def prompt_for(view: View, context: Context) -> Prompt:
    scene = context.chat.scene
    # The narrator and the player borrow the model that spoke last, which the server still has loaded.
    cards = {card.name: card for card in scene.cast}
    spoke = (cards[line.speaker] for line in reversed(view.lines) if line.speaker in cards)
    engine = await engine_for((view.card or next(spoke, scene.cast[0])).model, context)
    return Prompt(view, engine, THINKING_TOKENS if view.card and scene.mind == "full" else 0)


async def engine_for(model: str, context: Context) -> Engine:
    engine = await context.models.ready(model, lambda text: context.emit(Status(text)))
    if engine.notice:
        context.emit(Notice(engine.notice))
    return engine


def _reminded(prompt: Prompt, card: Character, context: Context) -> Prompt:
    """Adds what the last line brings to mind: lines that have left the window, and parts of the card."""
    lines = prompt.view.lines
    ids = context.recall.search(lines[-1].text, lines[: prompt.start], RECALLED_LINES)
    recalled = [context.chat.transcript.line(line_id) for line_id in ids]
    return replace(prompt, recalled=recalled, facts=asked_about(card, lines[-1].text))


def _questions(prompt: Prompt, card: Character, turn: Turn, context: Context) -> dict[str, Question]:
    if turn.continues:
        return {}
    lines = prompt.view.lines
    spoken_to_by = (
        line.speaker for line in reversed(lines) if line.kind != "narrator" and line.speaker != card.name
    )
    other = next(spoken_to_by, prompt.view.stage.player.name)

    def ask(mind: str, tokens: int, *, before_last_line: bool = False) -> Question:
        task = render(
            mind,
            name=card.name,
            other=other,
            style=prompt.view.stage.style,
            line=prompt.cue,
            facts=prompt.reminder(),
            mind=getattr(card.minds, mind),
        )
        question = prompt.ask(task, tokens, before_last_line=before_last_line)
        return question.sober() if mind == "rational" else question

    # Imagining does not have to wait for the player's line; it sees that line only if it had no head start.
    early = ask("imagine", IMAGINE_TOKENS, before_last_line=True)
    if turn.rehearsal and not turn.rehearsal.text:
        return {"imagine": early}
    questions = {"imagine": early if early in context.foresight else ask("imagine", IMAGINE_TOKENS)}
    for mind in ("rational", "emotional"):
        if weight := getattr(card, mind):
            share = weight / (card.rational + card.emotional)
            questions[mind] = ask(mind, max(LEAST_TOKENS, round(WEIGHED_TOKENS * share)))
    return questions
