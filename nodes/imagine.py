"""Fills in what the scene leaves open."""

from dataclasses import replace
from typing import Any

from langgraph.runtime import Runtime

from nodes.prompt import Prompt
from nodes.question import NO_ECHO, Question
from nodes.state import Context, MindState
from nodes.thinking import question_for, think
from story.card import gives_away
from story.words import keywords


def imagining(prompt: Prompt, *, early: bool) -> Question:
    """`early` is before the last line has been said."""
    return replace(question_for("imagine", prompt, before_last_line=early), longest_echo=NO_ECHO)


async def imagine(state: MindState, runtime: Runtime[Context]) -> dict[str, Any]:
    prompt, early = state["prompt"], state["early"]
    thought, update = await think("imagine", imagining(prompt, early=early), state, runtime.context)
    detail = " ".join(thought.split())
    # Models copy what they imagined before, and a detail that is heard twice takes over the story.
    words = set(keywords(detail)).difference(keywords(prompt.card.name))
    new = words.difference(*(keywords(note.text, most=40) for note in prompt.view.imagined))
    if (len(words) > 3 and len(new) < len(words) / 2) or gives_away(prompt.card, detail):
        return update
    return {**update, "prompt": prompt.given(noticed=detail, noticed_early=early)}
