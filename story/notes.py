"""What a character privately holds: feelings, imagined details, summaries, and memories of the player.

Each note hangs off the line that produced it, and counts only while that line is on its chat's current
branch. So an undone line, a discarded take or a deleted chat takes its notes along.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa

from settings.errors import GreenroomError
from story import tables
from story.disclosures import disclosures
from story.line import Line

NoteKind = Literal["feelings", "imagined", "summary", "memory"]
_NOTES = tables.notes.c
_LIVE = (
    sa.select(*_NOTES["owner", "kind", "text", "about", "pinned", "id", "line_id", "chat_id"])
    .where(_NOTES.live, _NOTES.owner == sa.bindparam("owner"))
    .order_by(_NOTES.line_id.desc(), _NOTES.id.desc())
)
_OF_CHAT = _LIVE.where(
    _NOTES.chat_id == sa.bindparam("chat"),
    _NOTES.kind == sa.bindparam("kind"),
    _NOTES.line_id <= sa.bindparam("until"),
).limit(sa.bindparam("limit"))
_MENTIONING = _OF_CHAT.where(_NOTES.text.regexp_match(sa.bindparam("pattern")))
_PINNED = _OF_CHAT.where(_NOTES.pinned)
ALL = 2**31 - 1


def _of_visitor(visitor: object) -> sa.ColumnElement[bool]:
    return sa.exists().where(tables.chats.c.id == _NOTES.chat_id, tables.chats.c.visitor == visitor)


_OF_PLAYER = _LIVE.where(_NOTES.about == sa.bindparam("player"), _of_visitor(sa.bindparam("visitor")))


@dataclass(frozen=True)
class Note:
    owner: str
    kind: NoteKind
    text: str
    about: str = ""
    pinned: bool = False
    id: int = 0
    line_id: int = 0
    chat_id: str = ""


class Notes:
    """One chat's way to the notes."""

    def __init__(self, database: sa.Engine, chat_id: str, visitor: str) -> None:
        self._database = database
        self._visitor = visitor
        self._chat_id = chat_id

    def latest(self, owner: str, kind: NoteKind, limit: int = ALL, until: int = ALL) -> list[Note]:
        """Newest first, from this chat's branch up to the line `until`."""
        return self._read(_OF_CHAT, chat=self._chat_id, owner=owner, kind=kind, limit=limit, until=until)

    def imagined_about(self, owner: str, words: Collection[str], until: int) -> list[Note]:
        """The imagined details that are pinned or hold one of the words."""
        where = {"chat": self._chat_id, "owner": owner, "kind": "imagined", "limit": 40, "until": until}
        pattern = "(?i)" + "|".join(map(re.escape, words))
        return self._read(_PINNED, **where) + (
            self._read(_MENTIONING, **where, pattern=pattern) if words else []
        )

    def memories(self, owner: str, player: str) -> list[Note]:
        """What a character has learnt about this player in any chat, newest first."""
        return self._read(_OF_PLAYER, owner=owner, player=player.casefold(), visitor=self._visitor)

    def add(self, line: Line, note: Note) -> None:
        with self._database.begin() as connection:
            _insert(connection, self._chat_id, line.id, [note])

    def change(self, note_id: int, **values: str | bool) -> None:
        with self._database.begin() as connection:
            connection.execute(tables.notes.update().where(self._twins(connection, note_id)).values(values))

    def delete(self, note_id: int) -> None:
        with self._database.begin() as connection:
            connection.execute(tables.notes.delete().where(self._twins(connection, note_id)))

    def _twins(self, connection: sa.Connection, note_id: int) -> sa.ColumnElement[bool]:
        """The note and its copies: the player may have said it twice, and edits copy notes."""
        editable = ((_NOTES.kind == "memory") & _of_visitor(self._visitor)) | (
            (_NOTES.kind == "imagined") & (_NOTES.chat_id == self._chat_id)
        )
        note = connection.execute(tables.notes.select().where(_NOTES.id == note_id, editable)).first()
        if note is None:
            raise GreenroomError(f"There is no memory #{note_id}; /mind NAME shows the numbers.")
        return sa.and_(editable, *(_NOTES[key] == getattr(note, key) for key in ("owner", "about", "text")))

    def _read(self, query: sa.Executable, **values: object) -> list[Note]:
        with self._database.connect() as connection:
            return [Note(*row) for row in connection.execute(query, values)]


def attach(connection: sa.Connection, chat_id: str, line: Line, notes: Sequence[Note] = ()) -> None:
    """Saves a new line's notes, and what its witnesses learn from it about the player."""
    _insert(connection, chat_id, line.id, [*notes, *_learnt(line)])


def reword(connection: sa.Connection, chat_id: str, old: Line, new: Line) -> None:
    """Gives an edited line its notes. Memories that the edit leaves alone stay as the player left them."""
    before, after = _learnt(old), _learnt(new)
    said = _NOTES.text.in_([note.text for note in after]) if set(before) - set(after) else sa.true()
    _copy(
        connection,
        chat_id,
        {old.id: new.id},
        _NOTES.kind.in_(("feelings", "imagined")) | ((_NOTES.kind == "memory") & said),
    )
    _insert(connection, chat_id, new.id, [note for note in after if note not in before])


def carry_past_edit(
    connection: sa.Connection, chat_id: str, copies: Mapping[int, int], witnesses: Collection[str]
) -> None:
    """Copies later lines' notes, except what the edited line's witnesses made of its old words."""
    _copy(
        connection,
        chat_id,
        copies,
        _NOTES.owner.not_in(witnesses) | (_NOTES.kind == "memory") | _NOTES.pinned,
    )


def _learnt(line: Line) -> list[Note]:
    facts = disclosures(line.text) if line.kind == "player" else []
    return [Note(name, "memory", fact, line.speaker.casefold()) for name in line.listeners for fact in facts]


def _copy(
    connection: sa.Connection, chat_id: str, copies: Mapping[int, int], which: sa.ColumnElement[bool]
) -> None:
    """`copies` gives each line's copy, by their ids."""
    if not copies:
        return
    kept = _NOTES["line_id", "chat_id", "owner", "kind", "about", "text", "pinned", "live"]
    query = sa.select(*kept).where(_NOTES.chat_id == chat_id, which).order_by(_NOTES.id)
    found = connection.execute(query.where(_NOTES.line_id.between(min(copies), max(copies)))).mappings()
    if rows := [{**row, "line_id": copies[row["line_id"]]} for row in found if row["line_id"] in copies]:
        connection.execute(tables.notes.insert(), rows)


def follow_branch(connection: sa.Connection, left: Collection[int], entered: Collection[int]) -> None:
    rows = [{"line": line_id, "live": line_id in entered} for line_id in (*left, *entered)]
    connection.execute(tables.notes.update().where(_NOTES.line_id == sa.bindparam("line")), rows)


def _insert(connection: sa.Connection, chat_id: str, line_id: int, notes: Sequence[Note]) -> None:
    place = {"chat_id": chat_id, "line_id": line_id, "live": True}
    rows = [
        place | {key: getattr(n, key) for key in ("owner", "kind", "text", "about", "pinned")} for n in notes
    ]
    if rows:
        connection.execute(tables.notes.insert(), rows)
