"""Lore as a scene file states it: `[[lore]]` entries and the `[lore_rules]` that they share."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class LoreEntry(BaseModel):
    """A piece of background that enters a prompt when one of its keys comes up."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    content: str
    keys: tuple[str, ...] = ()  # plain text or /pattern/flags; any one triggers
    known_by: tuple[str, ...] = ()  # empty: everybody
    comment: str = ""  # for the author; never in a prompt
    enabled: bool = True
    constant: bool = False  # fires without keys

    secondary_keys: tuple[str, ...] = ()
    secondary_logic: Literal["any", "all", "none", "not_all"] = "any"

    order: int = 100  # lower is placed earlier
    priority: int | None = None  # higher survives the budget; None: the same as `order`

    # None: as the scene's rules say.
    case_sensitive: bool | None = None
    whole_words: bool | None = None
    scan_depth: int | None = Field(default=None, ge=0)

    triggered_by_chat: bool = True
    triggered_by_lore: bool = True
    triggers_lore: bool = True

    probability: float = Field(default=100, ge=0, le=100)  # percent
    group: str = ""  # one entry of a group fires at a time

    # Counted in lines that the character witnessed.
    sticky: int = Field(default=0, ge=0)
    cooldown: int = Field(default=0, ge=0)
    delay: int = Field(default=0, ge=0)

    def is_known_by(self, name: str) -> bool:
        return not self.known_by or (bool(name) and name.casefold() in map(str.casefold, self.known_by))

    def __hash__(self) -> int:
        return hash(self.content)  # a scene is hashed often, and may hold thousands


class LoreRules(BaseModel):
    """How a scene's lore is searched for, and how much room it gets."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    scan_depth: int = Field(default=2, ge=0)  # recent lines searched for keys
    budget: float = Field(default=0.25, ge=0, le=1)  # share of the context
    recursion: bool = True  # an entry's content can trigger other entries
    whole_words: bool = True
    case_sensitive: bool = False
    search_names: bool = True  # a line is searched as "Speaker: text"


class LoreBook(BaseModel):
    """A file of lore, which scenes and characters take in by naming it in `books`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = Field(min_length=1)
    lore: tuple[LoreEntry, ...] = ()


def standing_note(text: str) -> LoreEntry:
    """An entry that is in every prompt, after the others."""
    return LoreEntry(content=text, constant=True, order=10**6, triggers_lore=False)
