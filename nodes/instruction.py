"""What `finalize` asks of the model: the thoughts, checked and merged by the character's weights."""

from dataclasses import replace

from engines.tokens import clip
from nodes.question import FACT_ECHO, NO_ECHO, SHORT_ECHO, Question
from nodes.state import MindState, Turn
from nodes.wording import defused, render
from settings.character import Character
from story.card import gives_away
from story.repetition import repeating
from story.view import View

MINDS = ("emotional", "rational")
LEADING_SHARE = 0.6
WHISPER_EVERY = 7
VOICE_TOKENS = 40


def instruction(state: MindState, steer: bool) -> Question:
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
    tempted = _tempted(state)
    guarded = tempted and prompt.still_secret
    facts = "" if guarded else prompt.reminder(state.get("facts", prompt.evidence.facts))
    answer = state.get("answer") if asked and (prompt.cornered or not tempted) else None
    # Only told how to begin, a model may prefer the catchphrase that the history is full of.
    opening = defused(answer) if answer and prompt.engine.takes_openings else ""
    task = render(
        "finalize",
        name=view.name,
        voice=clip(card.speech_pattern, VOICE_TOKENS),
        thoughts=_heeded(state, reasoned=not guarded and not answer),
        # Shown to `rational`, the last aim would only be copied; so it stands until there is a new one.
        aim="" if state.get("aim") or asked or gives_away(card, view.feelings.aim) else view.feelings.aim,
        guarded=guarded,
        facts=facts,
        theirs=card.last_instruction,
        asked=asked,
        # Told only to reply, a model takes up the scene or what it imagined, and passes over the line.
        player=to_player and not guarded and prompt.other,
        answer=answer,
        begun=bool(opening),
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
    question = prompt.ask(task, tokens).begun_with(opening)
    if facts and asked:
        question = question.sober()
    if state.get("unfounded") and prompt.evidence.sure:  # what the thought invented, the reply would too
        question = replace(question, favoured=prompt.telling(facts))
    owed = asked and not opening.endswith((".", "!", "?"))  # an answer may need words from the prompt
    echo = FACT_ECHO if owed and facts else SHORT_ECHO if owed else NO_ECHO
    return replace(question, longest_echo=echo if steer else None)


def _heeded(state: MindState, *, reasoned: bool) -> list[str]:
    """The thoughts that the reply is shown. The heavier mind's is last, where a model listens most."""
    card = state["prompt"].card
    minds = sorted(MINDS, key=lambda mind: getattr(card, mind))
    thoughts = {mind: " ".join(state["thoughts"].get(mind, "").split()) for mind in minds}
    if state.get("unfounded") or not reasoned:
        thoughts["rational"] = ""
    if (mood := state.get("mood")) and _lead(card) != "emotional":  # shown a form, a model writes no speech
        toward = "".join(f", and {felt} toward {name}" for name, felt in state["attitudes"].items())
        thoughts["emotional"] = f"You feel {mood}{toward}."
    # Told of itself in the third person, a model replies in it.
    return [
        thought.replace(f"{card.name} wants", "You want").replace("I can say that", "You think:")
        for thought in thoughts.values()
        if thought and not gives_away(card, thought)
    ]


def _tempted(state: MindState) -> bool:
    """A question after the secret, or a thought that spells it out, shows that the reply is about to."""
    prompt, thoughts = state["prompt"], state["thoughts"]
    exchange = f"{prompt.cue} {thoughts.get('rational', '')}"  # "Pearls." tells all, after "What is in it?"
    telling = [*thoughts.values(), *[exchange] * prompt.asked]
    return prompt.evidence.touchy or any(gives_away(prompt.card, text) for text in telling)


def _may_whisper(view: View, turn: Turn) -> bool:
    """Offered only now and then, among characters: a model that is always told of it always does it."""
    among_characters = len(view.present) > 2 and bool(view.lines) and view.lines[-1].kind == "character"
    plain = view.stage.style == "roleplay" and not turn.line.whisper and not turn.continues
    return among_characters and plain and len(view.lines) % WHISPER_EVERY == 0


def _lead(card: Character) -> str | None:
    total = card.emotional + card.rational
    return next((m for m in MINDS if getattr(card, m) > LEADING_SHARE * total), None)
