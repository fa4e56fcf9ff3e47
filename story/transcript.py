"""A chat's lines, as a tree with a head. Nothing is ever overwritten: takes and edits are siblings."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from graphlib import TopologicalSorter
from typing import Any

import sqlalchemy as sa

from settings.errors import GreenroomError
from story import notes, provenance, tables
from story.line import Line
from story.notes import Note

_LINES, _CHATS = tables.lines.c, tables.chats.c
_NEW_LINES = (
    sa.select(*_LINES["id", "parent_id", "speaker", "text", "kind", "witnesses", "whisper", "status"])
    .add_columns(_LINES.created)
    .where(_LINES.chat_id == sa.bindparam("chat"), _LINES.id > sa.bindparam("after"))
    .order_by(_LINES.id)
)
_BEHIND = ("created", "thoughts", "provenance", "origin")
_INSERT = tables.lines.insert().returning(_LINES.id)
_SET_PARENT = tables.lines.update().where(_LINES.id == sa.bindparam("line"))
_SET_HEAD = tables.chats.update().where(_CHATS.id == sa.bindparam("chat"))


@dataclass(frozen=True)
class Backstage:
    """What lies behind a line, and never reaches another character."""

    thoughts: dict[str, str] = field(default_factory=dict)
    notes: Sequence[Note] = ()
    calls: Sequence[provenance.Call] = ()


@dataclass(frozen=True)
class Draft:
    """One of many lines that are saved together."""

    line: Line
    after: int | None  # its parent's place among them, which is before its own
    behind: Mapping[str, Any] = field(default_factory=dict)  # any of the columns in `_BEHIND`


class Transcript:
    def __init__(self, database: sa.Engine, chat_id: str) -> None:
        self._database = database
        self._chat_id = chat_id
        self._lines: dict[int, Line] = {}
        self._children: dict[int | None, list[int]] = defaultdict(list)
        self._last_seen: dict[int | None, int] = {}  # of each line's children
        self._newest = 0
        self.branch: list[Line] = []  # from the first line to the head

    @property
    def head(self) -> int | None:
        return self.branch[-1].id if self.branch else None

    def load(self, connection: sa.Connection, head: int | None) -> None:
        """Reads the lines that are new to us, which another process may have written."""
        rows = connection.execute(_NEW_LINES, {"chat": self._chat_id, "after": self._newest})
        for line_id, parent_id, speaker, text, kind, witnesses, whisper, status, created in rows:
            parent = self._lines.get(parent_id)
            offset = parent.offset + parent.tokens if parent else 0
            self._lines[line_id] = Line(
                speaker, text, kind, _names(witnesses), whisper, status, line_id, parent_id, offset, created
            )
            self._children[parent_id].append(line_id)
            self._newest = self._last_seen[parent_id] = line_id
        self.branch = self.path(head)

    def line(self, line_id: int) -> Line:
        if line_id not in self._lines:
            raise GreenroomError(f"This chat has no line #{line_id}; /history shows the numbers.")
        return self._lines[line_id]

    def path(self, line_id: int | None) -> list[Line]:
        """The lines from the first to this one."""
        tail = []
        while line_id is not None and line_id != self.head:
            tail.append(self._lines[line_id])
            line_id = tail[-1].parent_id
        return (self.branch if line_id else []) + tail[::-1]

    def takes(self, line: Line) -> list[Line]:
        return [self._lines[sibling] for sibling in self._children[line.parent_id]]

    def witnesses(self) -> frozenset[str]:
        """Everybody who has heard a line on any branch."""
        return frozenset().union(*{line.witnesses for line in self._lines.values()})

    def tip(self, line_id: int | None) -> int | None:
        """Where the continuation of a line that was last seen ends."""
        while line_id in self._last_seen:
            line_id = self._last_seen[line_id]
        return line_id

    def add(self, line: Line, backstage: Backstage | None = None, *, at_end: bool = True) -> Line:
        """Saves a line after the head, wherever another process has moved it, or else under its parent."""
        backstage = backstage or Backstage()

        def insert(connection: sa.Connection) -> int:
            calls = provenance.store(connection, self._chat_id, backstage.calls)
            placed = replace(line, parent_id=self.head) if at_end else line
            line_id = self._insert(connection, placed, {"thoughts": backstage.thoughts, "provenance": calls})
            notes.attach(connection, self._chat_id, replace(line, id=line_id), backstage.notes)
            return line_id

        self._move_head(insert)
        return self.branch[-1]

    def graft(
        self, drafts: Sequence[Draft], head: int | None, passages: Sequence[Mapping[str, str]] = ()
    ) -> None:
        """Saves a tree of lines after the head, in one transaction, and goes to the one at place `head`."""

        def insert(connection: sa.Connection) -> int | None:
            ids = self._insert_all(connection, drafts, self.head)
            if passages:
                connection.execute(tables.passages.insert().values(chat_id=self._chat_id), passages)
            place = head
            while place is not None:
                notes.attach(connection, self._chat_id, replace(drafts[place].line, id=ids[place]))
                place = drafts[place].after
            return self.head if head is None else ids[head]

        self._move_head(insert)

    def revise(self, old: Line, text: str, calls: Sequence[provenance.Call] = ()) -> Line:
        """Adds a sibling with other words, followed by copies of the lines that followed `old`."""
        position = self.branch.index(old)
        edited = replace(old, text=text, status="complete")

        def insert(connection: sa.Connection) -> int:
            later, behind = self.branch[position + 1 :], self._behind(connection, old.id)
            made = provenance.store(connection, self._chat_id, calls)
            own = {**behind[old.id], "provenance": (behind[old.id]["provenance"] or []) + made}
            copies = [Draft(line, place, behind[line.id]) for place, line in enumerate(later)]
            ids = self._insert_all(connection, [Draft(edited, None, own), *copies], old.parent_id)
            notes.reword(connection, self._chat_id, old, replace(edited, id=ids[0]))
            moved = {line.id: copy for line, copy in zip(later, ids[1:], strict=True)}
            notes.carry_past_edit(connection, self._chat_id, moved, old.witnesses)
            return ids[-1]

        self._move_head(insert)
        return self.branch[position]

    def tree(self) -> list[tuple[Line, dict[str, Any]]]:
        """Every line of every branch, oldest first, with what is stored behind it."""
        with self._database.connect() as connection:
            behind = self._behind(connection, 0)
        return [(line, behind[line.id]) for line in self._lines.values() if line.id in behind]

    def go_to(self, line_id: int | None) -> None:
        self._move_head(lambda _: line_id)

    def thoughts(self, lines: Iterable[Line]) -> dict[int, dict[str, str]]:
        query = sa.select(_LINES.id, _LINES.thoughts).where(_LINES.id.in_([line.id for line in lines]))
        with self._database.connect() as connection:
            return {line_id: thoughts for line_id, thoughts in connection.execute(query) if thoughts}

    def calls(self, line: Line) -> list[dict[str, Any]]:
        """The model calls that made a line, each with its exact prompt."""
        with self._database.connect() as connection:
            stored = connection.scalar(sa.select(_LINES.provenance).where(_LINES.id == line.id))
            return provenance.restore(connection, self._chat_id, stored or [])

    def passages(self) -> list[dict[str, str]]:
        """The pieces of every prompt, each after the one that it follows."""
        columns = tables.passages.c
        query = sa.select(*columns["digest", "previous", "text"]).where(columns.chat_id == self._chat_id)
        with self._database.connect() as connection:
            rows = {
                row["digest"]: dict(row) for row in connection.execute(query.order_by("digest")).mappings()
            }
        order = TopologicalSorter({digest: [row["previous"]] for digest, row in rows.items()})
        return [rows[digest] for digest in order.static_order() if digest]

    def _move_head(self, change: Callable[[sa.Connection], int | None]) -> None:
        """Runs `change`, which returns the new head, in one transaction with the move."""
        with self._database.begin() as connection:
            # Writing first takes the lock, so the head read next is still the head at the commit.
            touch = _SET_HEAD.returning(_CHATS.head_id)
            row = connection.execute(touch, {"chat": self._chat_id, "updated": time.time()}).first()
            if row is None:
                raise GreenroomError("This chat has been deleted; /new starts another.")
            self.load(connection, row.head_id)
            head = change(connection)
            connection.execute(_SET_HEAD, {"chat": self._chat_id, "head_id": head})
            parents = dict(
                connection.execute(_NEW_PARENTS, {"chat": self._chat_id, "after": self._newest}).all()
            )
            joined = head
            while joined in parents:
                joined = parents[joined]
            if joined != self.head:
                self._last_seen |= {line.parent_id: line.id for line in self.branch}
                before, after = ({line.id for line in path} for path in (self.branch, self.path(joined)))
                notes.follow_branch(connection, left=before - after, entered=after - before)
        # Only what was committed enters memory.
        with self._database.connect() as connection:
            self.load(connection, head)

    def _insert(self, connection: sa.Connection, line: Line, behind: Mapping[str, Any]) -> int:
        return connection.execute(_INSERT, self._row(line, behind)).scalar_one()

    def _insert_all(self, connection: sa.Connection, drafts: Sequence[Draft], root: int | None) -> list[int]:
        """Ids are known only once the rows are in, so the parents are set afterwards."""
        if not drafts:
            return []
        connection.execute(tables.lines.insert(), [self._row(draft.line, draft.behind) for draft in drafts])
        ids = list(connection.scalars(_NEW_PARENTS, {"chat": self._chat_id, "after": self._newest}))
        parents = (root if draft.after is None else ids[draft.after] for draft in drafts)
        rows = [{"line": line, "parent_id": parent} for line, parent in zip(ids, parents, strict=True)]
        connection.execute(_SET_PARENT, rows)
        return ids

    def _row(self, line: Line, behind: Mapping[str, Any]) -> dict[str, Any]:
        row = {
            key: getattr(line, key) for key in ("parent_id", "speaker", "kind", "text", "status", "whisper")
        }
        row |= {"chat_id": self._chat_id, "witnesses": "\n".join(sorted(line.witnesses))}
        return row | dict.fromkeys(_BEHIND) | {"created": time.time(), **behind}

    def _behind(self, connection: sa.Connection, first: int) -> dict[int, dict[str, Any]]:
        query = sa.select(_LINES.id, *_LINES[_BEHIND]).where(_LINES.chat_id == self._chat_id)
        rows = connection.execute(query.where(_LINES.id >= first))
        return {line_id: dict(zip(_BEHIND, behind, strict=True)) for line_id, *behind in rows}


_NEW_PARENTS = _NEW_LINES.with_only_columns(_LINES.id, _LINES.parent_id)


@lru_cache(maxsize=256)
def _names(witnesses: str) -> frozenset[str]:
    return frozenset(witnesses.splitlines())
