"""A scene: a premise, a cast and the rules they play by."""

from typing import Literal

from pydantic import Field, ValidationInfo, field_validator

from settings.character import Character, Name, Portrait, fold
from settings.errors import GreenroomError, nearest
from settings.files import Strict
from settings.lore import LoreEntry, LoreRules

NARRATOR = "Narrator"
MAX_CAST = 12
Style = Literal["roleplay", "banter", "panel"]
WORDS: dict[Style, int] = {"roleplay": 100, "banter": 50, "panel": 100}


def cast_size_problem(size: int) -> str:
    return f"a cast needs 1 to {MAX_CAST} members, and this one has {size}"


class Player(Strict):
    name: Name = "Player"
    description: str = ""
    portrait: Portrait = ""


class Opening(Strict):
    """A line that is already there when a chat begins."""

    speaker: Name = NARRATOR
    text: str = Field(min_length=1)


class Scene(Strict):
    title: str = "Untitled scene"
    premise: str = ""
    style: Style = "roleplay"
    order: Literal["natural", "list", "manual"] = "natural"
    mind: Literal["full", "quick"] = "full"
    words: int | None = Field(default=None, ge=5, le=2000)
    steer: bool = True
    player: Player = Player()
    cast: tuple[Character, ...]
    muted: tuple[Name, ...] = ()  # when a chat begins
    opening: tuple[Opening, ...] = ()  # with none, the cast's greetings
    lore: tuple[LoreEntry, ...] = ()
    lore_rules: LoreRules = LoreRules()

    @field_validator("cast")
    @classmethod
    def _playable(cls, cast: tuple[Character, ...], info: ValidationInfo) -> tuple[Character, ...]:
        if not 1 <= len(cast) <= MAX_CAST:
            raise ValueError(cast_size_problem(len(cast)))
        taken = {fold(NARRATOR), fold(info.data.get("player", Player()).name)}
        for member in cast:
            if fold(member.name) in taken:
                raise ValueError(
                    f"the name {member.name} is used twice; "
                    "every character, the player and the narrator need a unique name"
                )
            taken.add(fold(member.name))
        return cast

    @property
    def word_limit(self) -> int:
        """Replies stay under this."""
        return self.words or WORDS[self.style]

    @property
    def names(self) -> list[str]:
        return [member.name for member in self.cast]

    def member(self, name: str) -> Character:
        """The character meant by a name, an alias, a role or a part of a name that only one of them has."""
        wanted = fold(name.strip().removeprefix("@"))
        exact = [member for member in self.cast if fold(member.name) == wanted]
        found = exact or [
            member
            for member in self.cast
            if wanted in map(fold, (*member.aliases, *member.name.split(), member.role or member.name))
        ]
        if len(found) == 1:
            return found[0]
        if found:
            raise GreenroomError(f"{name} could be {' or '.join(m.name for m in found)}; use the full name.")
        if not wanted:
            raise GreenroomError(f"Name a character: {', '.join(self.names)}.")
        raise GreenroomError(f"Nobody here is called {name[:60]}.{nearest(name, self.names)}")
