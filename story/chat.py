"""One saved chat: its scene, who is in the room, and its transcript."""

from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from settings.errors import GreenroomError
from settings.lore import LoreEntry, standing_note
from settings.scene import Scene
from story import tables
from story.line import Kind, Line
from story.macros import Macros, played
from story.notes import Notes
from story.transcript import Transcript


class Chat:
    title: str
    written: Scene
    scene: Scene  # the same, with its macros expanded
    muted: frozenset[str]
    absent: frozenset[str]
    afresh: bool  # memories from other chats are left out

    def __init__(self, database: sa.Engine, chat_id: str, visitor: str) -> None:
        self.id = chat_id
        self.transcript = Transcript(database, chat_id)
        self.notes = Notes(database, chat_id, visitor)
        self._visitor = visitor
        self._database = database
        self._stored_scene = None
        self.refresh()

    def refresh(self) -> None:
        """Catches up with the database, which another process may have changed."""
        with self._database.connect() as connection:
            row = connection.execute(tables.chats.select().where(tables.chats.c.id == self.id)).first()
            if row is None or row.visitor != self._visitor:
                raise GreenroomError(f"There is no chat {self.id}; /chats lists them, and /new starts one.")
            self.transcript.load(connection, row.head_id)
        if row.scene != self._stored_scene:
            self.written, self._stored_scene = Scene.model_validate(row.scene), row.scene
            self.scene = played(self.written, self.id)
            self._lore: dict[str, tuple[LoreEntry, ...]] = {}
        self.title, self.afresh = row.title, row.afresh
        self.muted, self.absent = frozenset(row.muted), frozenset(row.absent)

    def update(self, **columns: Any) -> None:
        with self._database.begin() as connection:
            connection.execute(tables.chats.update().where(tables.chats.c.id == self.id).values(columns))
        self.refresh()

    def recast(self, scene: Scene) -> None:
        self.update(
            scene=scene.model_dump(mode="json"),
            muted=sorted(self.muted.intersection(scene.names)),
            absent=sorted(self.absent.intersection(scene.names)),
        )

    def origin(self) -> dict[str, Any]:
        """What its file held that we do not use, if it was imported."""
        query = sa.select(tables.chats.c.origin).where(tables.chats.c.id == self.id)
        with self._database.connect() as connection:
            return connection.scalar(query) or {}

    def lore(self, name: str) -> tuple[LoreEntry, ...]:
        """All the lore that a character knows, with its macros expanded."""
        if name not in self._lore:
            card = self.written.member(name)
            known = (entry for entry in (*self.written.lore, *card.lore) if entry.is_known_by(name))
            entries = dict.fromkeys([*known, *([standing_note(card.reminder)] if card.reminder else [])])
            self._lore[name] = tuple(map(Macros.of(self.written, card, self.id).fill, entries))
        return self._lore[name]

    @property
    def present(self) -> list[str]:
        return [name for name in self.scene.names if name not in self.absent]

    @property
    def available(self) -> list[str]:
        """Those who can be chosen to speak."""
        return [name for name in self.present if name not in self.muted]

    def next_line(self, speaker: str, kind: Kind, text: str = "", whisper_to: str | None = None) -> Line:
        """A line as it would be if spoken now; not yet saved."""
        line = Line(speaker, text, kind, frozenset(self.present), parent_id=self.transcript.head)
        return line if whisper_to is None else whispered(line, whisper_to)


def whispered(line: Line, listener: str) -> Line:
    """The line, heard by `listener` alone, who may be the player."""
    return replace(line, whisper=True, witnesses=line.witnesses & {line.speaker, listener})


def is_hidden(line: Line) -> bool:
    """A hidden line is for the player's eyes alone: a whisper that nobody heard, not even its speaker."""
    return line.whisper and not line.witnesses
