"""One chat's index on disk."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(
    text, tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'"
);
"""


class Store:
    def __init__(self, path: Path) -> None:
        self._path = path

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self._path, timeout=30)) as db, db:
            db.executescript(SCHEMA)
            yield db

    def worded(self) -> set[int]:
        with self._open() as db:
            return {id for (id,) in db.execute("SELECT rowid FROM words")}

    def add_words(self, lines: Mapping[int, str]) -> None:
        with self._open() as db:
            db.executemany("INSERT OR REPLACE INTO words (rowid, text) VALUES (?, ?)", lines.items())

    def matches(self, terms: Iterable[str]) -> list[list[int]]:
        sql = "SELECT rowid FROM words WHERE words MATCH ?"
        with self._open() as db:
            return [[id for (id,) in db.execute(sql, (f'"{term}"',))] for term in terms]
