"""What the choice of a speaker is made from, and what it gives."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Member:
    name: str
    aliases: tuple[str, ...] = ()
    role: str = ""
    concerns: str = ""  # free text from their card: personality, background, aim
    talkativeness: float = 0.5  # 0..1; 0 speaks only when spoken to, or when nobody else can
    available: bool = True  # False: muted or absent; never chosen, but their name is still recognised


class Said(NamedTuple):
    speaker: str  # a member's name, or anyone else (the player, a narrator)
    text: str


@dataclass(frozen=True)
class Choice:
    name: str
    reason: str  # short, for the player; reads on from the name: "was spoken to"
