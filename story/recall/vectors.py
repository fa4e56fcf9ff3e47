"""One encoder's vectors for one chat, in memory as a single matrix."""

import threading

import numpy as np

from story.recall.store import Store


class Vectors:
    def __init__(self, store: Store, encoder: str) -> None:
        self._store = store
        self._encoder = encoder
        self._lock = threading.Lock()  # a search for a draft may still be running when the line is sent
        self._rows: dict[int, int] = {}  # by line
        self._matrix = np.zeros((0, 0), np.float32)

    def read(self, lines: list[int]) -> int:
        """Fetches those that are new to it, and says how many of the lines have one."""
        with self._lock:
            missing = [line for line in lines if line not in self._rows]
            if new := self._store.vectors(self._encoder, missing):
                added = np.stack(list(new.values()))
                self._matrix = np.vstack([self._matrix, added]) if self._rows else added
                self._rows |= {line: row for row, line in enumerate(new, len(self._rows))}
            return len(lines) - len(missing) + len(new)

    def similarities(self, lines: list[int], target: np.ndarray) -> np.ndarray:
        """NaN for a line that has no vector."""
        with self._lock:
            # Not `@`, whose threads would go on spinning while the reranker needs the cores.
            scores = np.pad(np.einsum("ij,j->i", self._matrix, target), (0, 1), constant_values=np.nan)
            return scores[[self._rows.get(line, -1) for line in lines]]
