"""One chat's index on disk: keywords in FTS5, and a vector for each line and encoder."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np

SCHEMA = """
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(
    text, tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'"
);
CREATE TABLE IF NOT EXISTS vectors (encoder TEXT, line INTEGER, vector BLOB, PRIMARY KEY (encoder, line));
"""
DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class Store:
    """Each call has its own connection, so threads and processes share the file alike."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def create(self) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._create()
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF not in DAMAGED:
                raise
            self._create()

    def _create(self) -> None:
        with self._open("rwc") as db:
            with suppress(sqlite3.OperationalError):  # another process is setting it this instant
                db.execute("PRAGMA journal_mode = WAL")  # so that a search never waits for a write
            db.executescript(SCHEMA)

    @contextmanager
    def _open(self, mode: str = "rw") -> Iterator[sqlite3.Connection]:
        uri = f"{self._path.absolute().as_uri()}?mode={mode}"
        try:
            with closing(sqlite3.connect(uri, timeout=30, uri=True)) as db, db:
                yield db
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF in DAMAGED:  # only a cache: the next indexing rebuilds it
                for suffix in ("", "-wal", "-shm"):
                    Path(f"{self._path}{suffix}").unlink(missing_ok=True)
            raise

    def with_words(self) -> set[int]:
        with self._open() as db:
            return {line for (line,) in db.execute("SELECT rowid FROM words")}

    def add_words(self, lines: Mapping[int, str]) -> None:
        with self._open() as db:
            db.executemany("INSERT OR REPLACE INTO words (rowid, text) VALUES (?, ?)", lines.items())

    def matches(self, terms: Iterable[str], *, any_ending: bool) -> list[np.ndarray]:
        """For each word, the ids of the lines that have it. `any_ending` stands in for a stemmer."""
        # The whole word too: its stored Porter stem may be shorter than the prefix.
        patterns = [
            f'"{term}" OR "{term[: max(4, len(term) - 2)]}"*' if any_ending and len(term) > 4 else f'"{term}"'
            for term in terms
        ]
        sql = "SELECT coalesce(group_concat(rowid), '') FROM words WHERE words MATCH ?"
        with self._open() as db:
            return [np.fromstring(db.execute(sql, (p,)).fetchone()[0], np.int64, sep=",") for p in patterns]

    def with_vectors(self, encoder: str) -> set[int]:
        with self._open() as db:
            return {line for (line,) in db.execute("SELECT line FROM vectors WHERE encoder = ?", (encoder,))}

    def add_vectors(self, encoder: str, vectors: Mapping[int, np.ndarray]) -> None:
        rows = [(encoder, line, vector.astype("<f4").tobytes()) for line, vector in vectors.items()]
        with self._open() as db:
            db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)

    def vectors(self, encoder: str, lines: Iterable[int]) -> dict[int, np.ndarray]:
        sql = (
            "SELECT line, vector FROM vectors WHERE encoder = ? AND line IN (SELECT value FROM json_each(?))"
        )
        with self._open() as db:
            rows = db.execute(sql, (encoder, str(list(lines))))
            return {line: np.frombuffer(vector, "<f4") for line, vector in rows}
