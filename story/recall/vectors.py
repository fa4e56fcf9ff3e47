"""One encoder's vectors for one chat, in memory."""

import threading
from collections.abc import Sequence
from itertools import batched

import numpy as np

from story.recall.store import Store

BLOCK = 500  # lines; a single matrix would be held twice while it is read or grows


class Vectors:
    def __init__(self, store: Store, encoder: str) -> None:
        self._store = store
        self._encoder = encoder
        self._lock = threading.Lock()  # a search for a draft may still be running when the line is sent
        self._rows: dict[int, int] = {}  # by line, counted through the blocks
        self._blocks: list[np.ndarray] = []

    def read(self, lines: Sequence[int]) -> int:
        """Fetches those that are new to it, and says how many of the lines have one."""
        with self._lock:
            missing = [line for line in lines if line not in self._rows]
            held = len(self._rows)
            for block in batched(missing, BLOCK, strict=False):
                if new := self._store.vectors(self._encoder, block):
                    self._blocks.append(np.stack(list(new.values())))
                    self._rows |= {line: row for row, line in enumerate(new, len(self._rows))}
            return len(lines) - len(missing) + len(self._rows) - held

    def similarities(self, lines: Sequence[int], target: np.ndarray) -> np.ndarray:
        """NaN for a line that has no vector."""
        with self._lock:
            # Not `@`, whose threads would go on spinning while the reranker needs the cores.
            scores = [np.einsum("ij,j->i", block, target) for block in self._blocks]
            return np.concatenate([*scores, [np.nan]])[[self._rows.get(line, -1) for line in lines]]
