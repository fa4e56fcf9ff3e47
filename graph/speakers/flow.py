"""The talk so far as turns: who spoke when, and to whom."""

from collections.abc import Sequence
from itertools import groupby

from .address import Reading, read
from .types import Member, Said

WINDOW = 200  # lines of talk that callers pass at most


class Flow:
    """Consecutive lines of one speaker are one turn. Turns are counted back: 1 is the latest."""

    def __init__(self, cast: Sequence[Member], talk: Sequence[Said], player: str) -> None:
        self.cast = tuple(cast)
        self.player = player
        self.members = {member.name: member for member in cast}
        turns = [(who, [line.text for line in lines]) for who, lines in groupby(talk, lambda s: s.speaker)]
        self.speakers = [who for who, _ in reversed(turns)]
        self._lines = [lines for _, lines in reversed(turns)]
        self.replies = [who for who in self.speakers if who in self.members]
        # Counts turns. A full window has stopped growing, so there any number that moves with it will do.
        self.clock = len(turns) if len(talk) < WINDOW else sum(len(line.text) for line in talk)

        available = [member for member in cast if member.available]
        total = sum(member.talkativeness for member in available) or 1
        self.shares = {member.name: member.talkativeness / total for member in available}
        self.free = [member for member in available if member.name != self.speaker(1)] or available
        self.willing = [member for member in self.free if member.talkativeness > 0] or self.free

    def speaker(self, back: int) -> str | None:
        return self.speakers[back - 1] if back <= len(self.speakers) else None

    def text(self, back: int) -> str:
        return " ".join(self._lines[back - 1]) if back <= len(self._lines) else ""

    def reading(self, back: int) -> Reading:
        """The turn's latest line that addresses anyone, since it overrides those before; else all of it."""
        lines = self._lines[back - 1][-4:] if back <= len(self._lines) else []
        readings = (read(self.cast, line, self.player) for line in reversed(lines))
        addressing = next((reading for reading in readings if reading.to or reading.crowd), None)
        return addressing or read(self.cast, " ".join(lines), self.player)

    def addressed(self, back: int) -> list[str]:
        """The available members whom that turn spoke to."""
        to = (self.members.get(name) for name in self.reading(back).to if name != self.speaker(back))
        return [member.name for member in to if member and member.available]

    def unanswered(self, back: int) -> list[str]:
        return [name for name in self.addressed(back) if name not in self.speakers[:back]]

    def quiet(self, name: str) -> int:
        """Replies by others since this member last spoke."""
        return self.replies.index(name) if name in self.replies else len(self.replies)

    def exchange(self, back: int = 1) -> int:
        """For how many turns, up to that one, two speakers had the talk to themselves."""
        speakers = self.speakers[back - 1 :]
        return next((i for i, who in enumerate(speakers) if who not in speakers[:2]), len(speakers))
