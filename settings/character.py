"""A character's card."""

import unicodedata
from contextlib import suppress
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from settings.files import Strict
from settings.lore import LoreEntry


def fold(name: str) -> str:
    """A name without its case and accents, for comparing."""
    if name.isascii():
        return name.strip().lower()
    letters = unicodedata.normalize("NFKD", name.strip().casefold())
    return "".join(letter for letter in letters if not "\u0300" <= letter <= "\u036f")


def _one_line(name: str) -> str:
    if not name.split():
        raise ValueError("a name cannot be blank")
    return unicodedata.normalize("NFC", " ".join(name.split()))


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Name = Annotated[str, Field(min_length=1, max_length=60), AfterValidator(_one_line)]
Weight = Annotated[int, Field(ge=0, le=100)]
Texts = Annotated[tuple[str, ...], BeforeValidator(_listed)]
# An emoji or a thumbnail. In a file it may also be a picture's path, of which the library makes a thumbnail.
Portrait = Annotated[str, Field(pattern=r"^([^.]{0,12}|data:image/webp;base64,[A-Za-z0-9+/=]+)$")]


class Mind(Strict):
    """How one of a character's minds goes about its work."""

    style: str = ""
    focus: str = ""
    avoid: Texts = ()


class Minds(Strict):
    imagine: Mind = Mind()
    rational: Mind = Mind()
    emotional: Mind = Mind()
    finalize: Mind = Mind()


class Face(Strict):
    """All that one character knows of another without being told."""

    name: Name
    role: str = ""
    appearance: str = ""
    aliases: Annotated[tuple[Name, ...], BeforeValidator(_listed)] = ()


class Character(Face):
    personality: str = ""
    background: str = ""
    secret: str = ""
    aim: str = ""
    stance: str = ""
    speech_pattern: str = ""
    minds: Minds = Minds()
    scenario: str = ""
    examples: str = ""  # dialogue; <START> opens each conversation
    system_prompt: str = ""  # these two take the place of our instructions, which {{original}} stands for
    last_instruction: str = ""
    reminder: str = ""  # repeated near the end of every prompt
    nickname: str = ""  # what {{char}} stands for, if not the name
    greetings: Texts = ()  # takes of the first line
    group_greetings: Texts = ()  # these come first in a cast of several
    lore: tuple[LoreEntry, ...] = ()

    model: str = ""
    voice: str = ""
    temperature: float = Field(default=0.7, ge=0, le=2)
    emotional: Weight = 50
    rational: Weight = 50
    talkativeness: float = Field(default=0.5, ge=0, le=1)

    colour: str = Field(default="", pattern=r"^(#[0-9a-fA-F]{3}|#[0-9a-fA-F]{6}|[a-zA-Z]*)$")
    portrait: Portrait = ""

    @model_validator(mode="before")
    @classmethod
    def _one_weight_implies_the_other(cls, card: Any) -> Any:
        for given, other in (("emotional", "rational"), ("rational", "emotional")):
            # A weight that is no number is reported by its own field.
            with suppress(LookupError, TypeError, ValueError, OverflowError):
                return {other: min(100, max(0, 100 - int(float(card[given])))), **card}
        return card

    @property
    def face(self) -> Face:
        return Face.model_construct(**{key: getattr(self, key) for key in Face.model_fields})
