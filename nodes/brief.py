"""The step before thinking: gathers what the speaker knows, and settles which minds will think."""

import asyncio
from typing import Any

from langgraph.runtime import Runtime

from nodes.imagine import imagining
from nodes.prompt import Prompt
from nodes.readying import prompt_for
from nodes.state import Context, MindInput, Turn
from nodes.summary import STEPS_PER_REPLY, unsummarised
from story.evidence import LOOK_BACK, Evidence, bearing_on, told_in
from story.view import view_for

RECALLED_LINES = 5


async def brief(state: MindInput, runtime: Runtime[Context]) -> dict[str, Any]:
    context, turn = runtime.context, state["turn"]
    prompt = await _prompt(turn, context)
    thinks = bool(prompt.thinking) and not turn.continues
    # Imagining does not have to wait for the player's line.
    foreseen = thinks and bool(context.foresight) and imagining(prompt, early=True) in context.foresight
    if not foreseen:
        context.foresight.forget()
    minds = ["imagine"] * thinks
    if thinks and (turn.rehearsal is None or turn.rehearsal.text):
        minds += [mind for mind in ("rational", "emotional") if getattr(prompt.card, mind)]
    prompt = await _reminded(prompt, context)
    if prompt.view.card and not turn.rehearsal and unsummarised(prompt):
        context.summaries_due[prompt.view.name] = STEPS_PER_REPLY
    early = foreseen or (thinks and (turn.rehearsal is not None or _catching_up(prompt, context)))
    return {"prompt": prompt, "minds": minds, "early": early}


async def look_up(turn: Turn, context: Context) -> None:
    """The part of a rehearsal that asks no server. The encoders remember their work for the real turn."""
    await _reminded(await _prompt(turn, context), context)


async def _prompt(turn: Turn, context: Context) -> Prompt:
    return await prompt_for(view_for(context.chat, turn.line, turn.rehearsal or turn.continues), context)


def _catching_up(prompt: Prompt, context: Context) -> bool:
    """With no head start, imagine as if there had been one: the server then reads the player's line once.

    The detail stands before that line. The reply to a question is mostly not shown it, and gains nothing.
    """
    engine, lines = prompt.engine, prompt.view.lines
    in_turn = context.models.settings.think_ahead and engine.thinks_ahead and not engine.side_by_side
    return in_turn and bool(lines) and lines[-1].kind == "player" and not prompt.asked


async def _reminded(prompt: Prompt, context: Context) -> Prompt:
    """Adds what the last line brings to mind: lines that have left the window, and answers."""
    view = prompt.view
    if view.card and view.lines and view.lines[-1].text and (prompt.start or prompt.asked):
        return await asyncio.to_thread(_search, prompt, context)
    return prompt


def _search(prompt: Prompt, context: Context) -> Prompt:
    lines = prompt.view.lines
    ids = context.recall.search(lines[-1].text, lines[: prompt.start], RECALLED_LINES)
    recalled = [context.chat.transcript.line(line_id) for line_id in ids]
    told = told_in([*recalled, *lines[prompt.start : -1][-LOOK_BACK:]]) if prompt.asked else []
    evidence = bearing_on(lines[-1], prompt.card, told) if prompt.asked else Evidence()
    return prompt.given(recalled=recalled, told=told, evidence=evidence)
