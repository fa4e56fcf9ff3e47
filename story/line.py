"""One line of a chat."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from engines.tokens import estimate

Kind = Literal["player", "character", "narrator"]
Status = Literal["complete", "incomplete", "skipped"]
LABEL_TOKENS = 12  # what a prompt adds around a line, a whisper's mark included


@dataclass(frozen=True)
class Line:
    """Never changed once saved: an edit is another line with the same parent."""

    speaker: str
    text: str
    kind: Kind
    witnesses: frozenset[str]  # the characters who heard it, its speaker included
    whisper: bool = False
    status: Status = "complete"
    id: int = 0
    parent_id: int | None = None
    offset: int = 0  # tokens before it on its branch
    created: float = field(default=0, compare=False)  # Unix time, once saved

    @cached_property
    def tokens(self) -> int:
        return estimate(f"{self.speaker}: {self.text}\n".replace("\n", "\n  ")) + LABEL_TOKENS * self.whisper

    @property
    def listeners(self) -> list[str]:
        return sorted(self.witnesses - {self.speaker})
