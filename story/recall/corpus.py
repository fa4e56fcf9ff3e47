"""The lines that a search is among, and what is true of them whatever the query."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from story.heard import Heard
from story.recall.words import is_english


def in_english(lines: Sequence[Heard]) -> bool:
    return is_english(line.text for line in lines[:: len(lines) // 100 + 1])


@dataclass(frozen=True)
class Corpus:
    """Equal to another with the same ids. Each array has one value a line."""

    ids: tuple[int, ...]
    lines: Sequence[Heard] = field(compare=False)

    @cached_property
    def english(self) -> bool:
        return in_english(self.lines)

    @cached_property
    def speakers(self) -> list[str]:
        return sorted({line.speaker for line in self.lines})

    @cached_property
    def id_array(self) -> np.ndarray:
        return np.array(self.ids)

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.array([len(line.text) + 1 for line in self.lines])

    @cached_property
    def ends_in_question(self) -> np.ndarray:
        return np.array([line.text.endswith(("?", "？")) for line in self.lines])

    @cached_property
    def follows_question(self) -> np.ndarray:
        return np.array([False] + ["?" in line.text or "？" in line.text for line in self.lines[:-1]])
