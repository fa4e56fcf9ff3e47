"""Makes a scene out of a sentence: one call for the stage, then one for each character.

No call sees an earlier character's card, so that nobody's secret can stray into another's.
"""

import re
from collections.abc import Callable
from typing import Any

from engines.base import Engine, ModelError, Progress
from nodes.calling import Answer
from nodes.cleaning import without_reasoning
from nodes.question import Question
from nodes.wording import render
from settings.character import fold
from settings.scene import NARRATOR, Player

MOST = 6  # characters
ATTEMPTS = 3
ANSWER_TOKENS = 500
LEANING = {"heart": 70, "head": 30}  # the emotional weight
CARD_KEYS = {
    "appearance": "appearance",
    "personality": "personality",
    "background": "background",
    "secret": "secret",
    "aim": "aim",
    "speech": "speech_pattern",
}
# A value may stand under its label, unless that row has a label of its own.
_ROW = re.compile(
    r"^[\W\d]*([A-Za-z][A-Za-z ]*?)[ \d*]*[:：][ \t*]*(?:\r?\n\s*(?!.{1,25}[:：]))?(\S.*)", re.M
)
_PARTS = re.compile(r"[,，、(]| [-–—] ")

Rows = list[tuple[str, str]]


async def invent(engine: Engine, idea: str, progress: Progress) -> dict[str, Any]:
    """A scene, as its file would state it."""
    progress("Setting the scene")
    scene = await _ask(engine, render("invent_scene", idea=idea, most=MOST), _stage)
    cast = scene["cast"]
    faces = [", ".join(filter(None, (card["name"], card["role"]))) for card in cast]
    for place, card in enumerate(cast):
        progress(f"Inventing {card['name']} ({place + 1} of {len(cast)})")
        task = render(
            "invent_character",
            idea=idea,
            premise=scene["premise"],
            cast=faces,
            name=card["name"],
            temperament=card["personality"],
            place=place,
            rival=cast[place - 1]["name"],
        )
        card |= await _ask(engine, task, _details)
    return scene


async def _ask[Found](engine: Engine, task: str, read: Callable[[Rows], Found | None]) -> Found:
    question = Question(engine, ((render("invent"),), (task,)), ANSWER_TOKENS, temperature=0.8)
    for _ in range(ATTEMPTS):
        text = without_reasoning(await Answer("invent", question).listen())
        rows = [(label.lower(), value.strip(' *"\r')) for label, value in _ROW.findall(text)]
        # A row that only repeats the form's hint says nothing.
        rows = [(label, value) for label, value in rows if value and f"({value.strip('()')})" not in task]
        if found := read(rows):
            return found
    raise ModelError(
        f"{engine.name} did not keep to the form in {ATTEMPTS} tries; reword the idea, or use a larger model."
    )


def _stage(rows: Rows) -> dict[str, Any] | None:
    first = dict(reversed(rows))
    taken = {"", fold(NARRATOR), fold(Player().name)}
    cast = []
    for value in (value for label, value in rows if label == "character"):
        name, role, temperament, *_ = (part.strip(" *.)") for part in _PARTS.split(value + ",,"))
        if fold(name) not in taken and len(name) <= 60:
            taken.add(fold(name))
            cast.append({"name": name, "role": role, "personality": temperament})
    if not (len(cast) > 1 and {"title", "premise"} <= first.keys()):
        return None
    opening = [{"text": first["opening"]}] if "opening" in first else []
    return {
        "title": first["title"][:80],
        "premise": first["premise"],
        "cast": cast[:MOST],
        "opening": opening,
    }


def _details(rows: Rows) -> dict[str, Any] | None:
    first = dict(reversed(rows))
    card: dict[str, Any] = {key: first[label] for label, key in CARD_KEYS.items() if label in first}
    if leaning := re.search("|".join(LEANING), first.get("led by", "").lower()):
        card["emotional"] = LEANING[leaning[0]]
    return card if {"personality", "secret", "aim"} <= card.keys() else None
