"""Fills in `{{char}}`, `{{user}}` and the other macros of cards and lore.

Chance is seeded by the chat, so a text comes out the same in every prompt, as a cached prefix needs.
"""

import re
from collections.abc import Mapping
from random import Random
from typing import Any

from pydantic import BaseModel

from settings.character import Character
from settings.scene import Scene

MAX_DEPTH = 20
MAX_GROWTH = 1_000_000  # characters that one speaker's macros may add; any more stay as they are
_TOKEN = re.compile(r"(\{\{(?!\{)|\}\}|<(?:user|bot|char)>)", re.IGNORECASE | re.ASCII)
_CALL = re.compile(r"(random|pick|roll|reverse|comment|hidden_key)\s*(::|:|\s)(.*)", re.I | re.S | re.A)
_DICE = re.compile(r"(?:(\d{0,2})d)?(\d{1,9})\s*([+-]\d{1,9})?", re.IGNORECASE | re.ASCII)
_COMMA = "\0"  # stands for a comma that does not part choices
_TRIM = "\x1a"
_NOT_PROSE = ("name", "nickname", "portrait", "model", "voice", "lore", "known_by", "cast", "speaker")


class Macros:
    def __init__(self, values: Mapping[str, str], seed: str = "") -> None:
        self._values = {"newline": "\n", "noop": "", "trim": _TRIM, **values}
        self._seed = seed
        self._room = MAX_GROWTH

    @classmethod
    def of(cls, scene: Scene, card: Character | None, seed: str) -> Macros:
        """As `card` sees them. With none, `{{char}}` is the whole cast."""
        group = ", ".join(scene.names)
        char = (card.nickname or card.name) if card else group
        names = {
            "char": char,
            "bot": char,
            "user": scene.player.name,
            "group": group,
            "charifnotgroup": group,
        }
        fields = {"persona": scene.player.description, "scenario": (card and card.scenario) or scene.premise}
        if card:
            fields |= {"description": card.background, "personality": card.personality}
            fields |= {"mesexamples": card.examples}
        inner = cls(names | dict.fromkeys(fields, ""), seed)
        return cls(names | {name: inner.expand(text) for name, text in fields.items()}, seed)

    def expand(self, text: str) -> str:
        """Unknown macros stay, `{{original}}` and `<START>` among them. What is put in is not read again."""
        pieces = _TOKEN.split(text.replace(_COMMA, ""))
        if len(pieces) == 1:
            return text
        chance = Random(ascii((self._seed, text)))
        unclosed: list[list[str]] = [[]]
        for piece in pieces:
            if piece == "{{" and len(unclosed) <= MAX_DEPTH:
                unclosed.append([piece])
                continue
            if piece == "}}" and len(unclosed) > 1:
                piece = self._call("".join(unclosed.pop()) + piece, 2, chance)
            elif piece.startswith("<") and _TOKEN.fullmatch(piece):
                piece = self._call(piece, 1, chance)
            unclosed[-1].append(piece)
        whole = "".join(piece for level in unclosed for piece in level).replace(_COMMA, ",")
        return "".join(part.strip("\n") for part in whole.split(_TRIM)) if _TRIM in whole else whole

    def fill[Model: BaseModel](self, model: Model) -> Model:
        """A copy with all its prose expanded, or the same object if it has no macros."""
        filled = {key: self._filled(value) for key, value in model if key not in _NOT_PROSE}
        changed = {key: value for key, value in filled.items() if value != getattr(model, key)}
        return model.model_copy(update=changed) if changed else model

    def _filled(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.expand(value)
        if isinstance(value, tuple):
            return tuple(map(self._filled, value))
        return self.fill(value) if isinstance(value, BaseModel) else value

    def _call(self, macro: str, brackets: int, chance: Random) -> str:
        body = macro[brackets:-brackets].strip()
        value = self._values.get(body.lower()) if len(body) < 20 else None
        if value is None:
            value = "" if body.startswith("//") else _compute(body, chance)
        if value is None or len(value) - len(macro) > self._room:
            return macro
        self._room -= max(0, len(value) - len(macro))
        return value.replace(",", _COMMA)


def played(scene: Scene, seed: str) -> Scene:
    """The scene with its macros expanded, except in lore, where `{{char}}` is whoever recalls it."""
    cast = []
    for card in scene.cast:
        # The others see the face, so it must not draw on the rest of the card.
        face = Macros.of(scene, Character(name=card.name, nickname=card.nickname), seed).fill(card.face)
        cast.append(Macros.of(scene, card, seed).fill(card).model_copy(update=dict(face)))
    return Macros.of(scene, None, seed).fill(scene).model_copy(update={"cast": tuple(cast)})


def _compute(body: str, chance: Random) -> str | None:
    if not (call := _CALL.fullmatch(body)):
        return None
    name, separator, argument = call[1].lower(), call[2], call[3]
    if name in ("random", "pick"):
        choices = argument.split("::") if separator == "::" else argument.replace(r"\,", _COMMA).split(",")
        return chance.choice(choices).strip()
    if name == "roll":
        dice = _DICE.fullmatch(argument.strip())
        if not dice or not int(dice[2]):
            return None
        return str(sum(chance.randint(1, int(dice[2])) for _ in range(int(dice[1] or 1))) + int(dice[3] or 0))
    return argument[::-1] if name == "reverse" else ""
