"""Merges the thoughts, by the character's weights, into one streamed reply."""

import asyncio
import re
from dataclasses import replace

from langgraph.runtime import Runtime

from engines.base import ModelError
from engines.tokens import clip
from nodes.calling import Answer
from nodes.cleaning import Cleaned, Rules, clean
from nodes.events import Rewind, Status, Token
from nodes.prompt import Prompt
from nodes.question import NO_ECHO, SHORT_ECHO, Question
from nodes.state import Context, MindState, Turn
from nodes.wording import render
from settings.character import Character, Face
from story.card import gives_away
from story.evidence import LOOK_BACK
from story.feelings import Feelings
from story.notes import Note
from story.repetition import repeating
from story.view import View

LEADING_SHARE = 0.6
WHISPER_EVERY = 7
VOICE_TOKENS = 40
SPELT_OUT = 0.8  # of a secret's words; talk about its subject holds fewer
SPARE_TOKENS = 12  # between our limit and the server's


async def finalize(state: MindState, runtime: Runtime[Context]) -> None:
    context, turn, take, view = runtime.context, state["turn"], state["take"], state["prompt"].view
    undrafted = turn.rehearsal and not turn.rehearsal.text
    question = state["prompt"].ask("Wait.", 1) if undrafted else _question(state, context.chat.scene.steer)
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


def _question(state: MindState, steer: bool) -> Question:
    prompt, turn = state["prompt"], state["turn"]
    view, card = prompt.view, prompt.view.card
    tokens = prompt.reply_tokens
    if card is None:
        task = render("narrator" if turn.line.kind == "narrator" else "draft", name=view.name, hint=turn.hint)
        return replace(prompt.ask(task, tokens), longest_echo=NO_ECHO)
    # The player is owed an answer, even one that has been given before; steering is for the cast's own talk.
    to_player = bool(view.lines) and view.lines[-1].kind == "player"
    asked = prompt.cue if to_player and prompt.asked else ""
    stale = steer and repeating(view.lines)
    # A thought that spells out the secret shows that the reply is about to.
    tempted = any(gives_away(card, thought) for thought in state["thoughts"].values())
    guarded = tempted and _still_secret(prompt)
    facts = "" if guarded else prompt.reminder(state.get("facts", ()))
    task = render(
        "finalize",
        name=view.name,
        voice=clip(card.speech_pattern, VOICE_TOKENS),
        thoughts=_heeded(state),
        # Shown to `rational`, the last aim would only be copied; so it stands until there is a new one.
        aim="" if state.get("aim") or asked else view.feelings.aim,
        guarded=guarded,
        facts=facts,
        theirs=card.last_instruction,
        asked=asked,
        may_whisper=_may_whisper(view, turn),
        lead=_lead(card),
        mood=state.get("mood") or view.feelings.mood,
        words=view.stage.word_limit,
        mind=card.minds.finalize,
        continues=turn.continues,
        whisper_to=turn.line.whisper and next(iter(turn.line.listeners), view.stage.player.name),
        move=len(view.lines) if stale and not to_player and not turn.continues else None,
    )
    if facts and asked:  # a reply would take up the detail, and leave the answer out
        prompt = prompt.given(noticed="")
    echo = SHORT_ECHO if asked else NO_ECHO
    return replace(prompt.ask(task, tokens), longest_echo=echo if steer else None)


def _heeded(state: MindState) -> list[str]:
    """The thoughts that the reply is shown. The heavier mind's is last, where a model listens most."""
    card = state["prompt"].card
    minds = sorted(("emotional", "rational"), key=lambda mind: getattr(card, mind))
    thoughts = {mind: " ".join(state["thoughts"].get(mind, "").split()) for mind in minds}
    if state.get("unfounded"):
        del thoughts["rational"]
    if (mood := state.get("mood")) and _lead(card) != "emotional":  # shown a form, a model writes no speech
        toward = "".join(f", and {felt} toward {name}" for name, felt in state["attitudes"].items())
        thoughts["emotional"] = f"You feel {mood}{toward}."
    # Told of itself in the third person, a model replies in it.
    return [
        re.sub(rf"{re.escape(card.name)} (want|know)s\b", r"You \1", thought)
        for thought in thoughts.values()
        if thought and not gives_away(card, thought)
    ]


def _still_secret(prompt: Prompt) -> bool:
    """Once it has been said aloud, a character is free to own up: a second accusation may crack them."""
    earlier = prompt.view.lines[-LOOK_BACK:-1]
    return not any(gives_away(prompt.card, line.text, SPELT_OUT) for line in earlier)


def _may_whisper(view: View, turn: Turn) -> bool:
    """Offered only now and then, among characters: a model that is always told of it always does it."""
    among_characters = len(view.present) > 2 and bool(view.lines) and view.lines[-1].kind == "character"
    plain = view.stage.style == "roleplay" and not turn.line.whisper and not turn.continues
    return among_characters and plain and len(view.lines) % WHISPER_EVERY == 0


def _lead(card: Character) -> str | None:
    total = card.emotional + card.rational
    return next((m for m in ("emotional", "rational") if getattr(card, m) > LEADING_SHARE * total), None)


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
