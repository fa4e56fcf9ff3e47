"""Turns the thoughts into one streamed reply, and notes what the turn leaves behind."""

import asyncio
from dataclasses import replace

from langgraph.runtime import Runtime

from engines.base import ModelError
from nodes.calling import Answer
from nodes.cleaning import Cleaned, Rules, clean
from nodes.events import Rewind, Status, Token
from nodes.instruction import instruction
from nodes.state import Context, MindState
from settings.character import Face
from story.feelings import Feelings
from story.notes import Note

SPARE_TOKENS = 12  # between our limit and the server's


async def finalize(state: MindState, runtime: Runtime[Context]) -> None:
    context, turn, take, view = runtime.context, state["turn"], state["take"], state["prompt"].view
    undrafted = turn.rehearsal and not turn.rehearsal.text
    question = state["prompt"].ask("Wait.", 1) if undrafted else instruction(state, context.chat.scene.steer)
    if turn.rehearsal:  # have the server read all that is known of the prompt, and no more
        await Answer("finalize", replace(question, answer_tokens=1)).listen()
        return

    answer = Answer("finalize", question)
    take.thoughts = {mind: text for mind, text in state["thoughts"].items() if text}
    take.calls = [*state["calls"], answer.call]
    people = (*view.stage.faces, Face(name=view.stage.player.name))
    rules = Rules(
        view.name, people, view.stage.style, view.stage.word_limit, question.answer_tokens - SPARE_TOKENS
    )

    def show(cleaned: Cleaned) -> bool:
        if not cleaned.text.startswith(take.text):
            context.emit(Rewind(view.name, cleaned.text))
        elif cleaned.text != take.text:
            context.emit(Token(view.name, cleaned.text[len(take.text) :]))
        take.text, take.skipped, take.whisper_to = cleaned.text, cleaned.skipped, cleaned.whisper_to
        return cleaned.ended

    context.emit(Status(f"{view.name} is writing"))
    show(clean(answer.text, rules, final=False))  # an opening need not wait for the server
    try:
        raw = await answer.listen(lambda raw: show(clean(raw, rules, final=False)))
    except asyncio.CancelledError:
        show(clean(answer.text, rules, final=False))  # what had arrived but was not yet looked at
        raise
    ended = show(clean(raw, rules, final=True))
    _check(answer, take.text or take.skipped, ended)
    take.notes = _notes(state) if view.card else []


def _check(answer: Answer, spoke: object, ended_by_us: bool) -> None:
    model = answer.report.model
    if answer.report.finish == "length" and not ended_by_us:
        raise ModelError(
            f"{model} hit the server's length limit before it finished; "
            "/retry, or give it more room with the scene's `words` or GREENROOM_CONTEXT."
        )
    if not spoke:
        strayed = "echoed its prompt or wrote somebody else's line, so its own reply is empty"
        cause = strayed if ended_by_us else "sent an empty reply"
        raise ModelError(f"{model} {cause}; /retry, or pick another model.")


def _notes(state: MindState) -> list[Note]:
    """What this turn leaves the character with. Whatever a thought did not state stays as it was."""
    view = state["prompt"].view
    before = view.feelings
    after = Feelings(
        mood=state.get("mood") or before.mood,
        attitudes=before.attitudes | state.get("attitudes", {}),
        aim=state.get("aim") or before.aim,
    )
    notes = (
        [Note(view.name, "feelings", after.model_dump_json())] if state.get("mood") or after != before else []
    )
    if imagined := state["prompt"].noticed:
        notes.append(Note(view.name, "imagined", imagined))
    return notes
