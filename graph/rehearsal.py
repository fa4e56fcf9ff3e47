"""Thinking ahead: while the player reads and types, the likely next speaker starts on their thoughts."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from graph.plans import next_speaker, turn_for
from nodes.state import Context, Take
from settings.errors import GreenroomError

IDLE_SECONDS = 0.3  # a script that sends its lines at once gains nothing from a guess


async def rehearse(context: Context, draft: str) -> None:
    """One guess, then silence. Nothing is saved or shown; the thoughts wait in `context.foresight`."""
    if not draft:
        await asyncio.sleep(IDLE_SECONDS)
    chat, models = context.chat, context.models
    with suppress(GreenroomError):  # the real turn will meet the same trouble, and say so
        choice = next_speaker(chat, draft)
        model = chat.scene.member(choice.name).model
        engine = models.engine(model or await models.default())
        # Among several models, a wrong guess would swap them twice.
        may_guess = chat.scene.order == "list" or len({card.model for card in chat.scene.cast}) == 1
        if not draft and not (engine.thinks_ahead and may_guess):
            return
        last = chat.transcript.branch[-1:]
        line = chat.next_line(chat.scene.player.name, "player", draft)
        line = replace(line, id=(line.parent_id or 0) + 1, offset=sum(x.offset + x.tokens for x in last))
        turn = replace(turn_for(chat, choice), rehearsal=line)
        from graph.character import character  # late, like the supervisor
        from nodes.brief import look_up

        if engine.thinks_ahead:
            await character.ainvoke({"turn": turn, "take": Take()}, context=context)
        else:
            await look_up(turn, context)
