"""Who gets the floor."""

from collections.abc import Sequence

from .types import Choice, Member, Said


def named(cast: Sequence[Member], text: str) -> list[str]:
    return [m.name for m in cast if m.available and m.name.casefold() in text.casefold()]


def choose(cast: Sequence[Member], talk: Sequence[Said], player: str) -> Choice:
    for name in named(cast, talk[-1].text) if talk else []:
        if name != talk[-1].speaker:
            return Choice(name, "was spoken to")
    last = {line.speaker: i for i, line in enumerate(talk)}
    return Choice(min((m.name for m in cast if m.available), key=lambda n: last.get(n, -1)), "has been quiet")


def follow_up(cast: Sequence[Member], talk: Sequence[Said], player: str) -> Choice | None:
    return None
