"""Indexing and searching one chat."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

from story.recall.store import Store
from story.recall.words import STOP_WORDS, words


class Heard(Protocol):
    @property
    def id(self) -> int: ...
    @property
    def speaker(self) -> str: ...
    @property
    def text(self) -> str: ...


class Recall:
    def __init__(self, path: Path) -> None:
        self._store = Store(path)

    def index(self, lines: Sequence[Heard], *, should_stop: Callable[[], bool] = lambda: False) -> None:
        done = self._store.worded()
        self._store.add_words({line.id: " ".join(words(line.text)) for line in lines if line.id not in done})

    def search(self, query: str, among: Sequence[Heard], limit: int = 10) -> list[int]:
        allowed = {line.id for line in among}
        scores: Counter[int] = Counter()
        for ids in self._store.matches(sorted(set(words(query)) - STOP_WORDS)):
            hits = allowed.intersection(ids)
            for id in hits:
                scores[id] += 1 + 1000 // len(hits)
        return [id for id, _ in scores.most_common(limit)]

    def close(self) -> None:
        pass
