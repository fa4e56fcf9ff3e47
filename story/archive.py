"""One person's saved chats."""

import secrets
import time
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from settings.errors import GreenroomError
from settings.scene import Scene
from story import tables
from story.chat import Chat
from story.database import casefold

_CHATS, _LINES = tables.chats.c, tables.lines.c
ROW_BYTES = 100  # besides its text


def _size_of(table: sa.Table, *columns: str) -> sa.ScalarSelect[int]:
    lengths = (sa.func.coalesce(sa.func.length(sa.cast(table.c[name], sa.Text)), 0) for name in columns)
    total = sa.func.coalesce(sa.func.sum(sum(lengths, sa.literal(ROW_BYTES))), 0)
    rows = table if table is tables.chats else table.join(tables.chats)
    return (
        sa.select(total).select_from(rows).where(_CHATS.visitor == sa.bindparam("visitor")).scalar_subquery()
    )


_SIZE = sa.select(
    _size_of(tables.chats, "title", "scene", "origin")
    + _size_of(tables.lines, "text", "thoughts", "provenance", "origin")
    + _size_of(tables.notes, "text")
    + _size_of(tables.passages, "text")
)


@dataclass(frozen=True)
class SavedChat:
    id: str
    title: str
    updated: float  # Unix time


class Archive:
    def __init__(self, database: sa.Engine, folder: Path, visitor: str = "") -> None:
        """`folder` holds the search indexes. `visitor` is empty for the owner of the app."""
        self.database = database
        self.visitor = visitor
        self._folder = folder

    def create(self, scene: Scene, afresh: bool = False) -> Chat:
        """A chat with no lines yet."""
        row = {"id": secrets.token_hex(6), "title": scene.title, "scene": scene.model_dump(mode="json")}
        row["visitor"] = self.visitor
        with self.database.begin() as connection:
            connection.execute(
                tables.chats.insert().values(**row, muted=[], absent=[], afresh=afresh, updated=time.time())
            )
        return self.open(str(row["id"]))

    def open(self, chat_id: str) -> Chat:
        return Chat(self.database, chat_id, self.visitor)

    def find(self, text: str = "") -> list[SavedChat]:
        """The chats with `text` in their title or in any line, the latest first."""
        query = sa.select(_CHATS.id, _CHATS.title, _CHATS.updated).order_by(_CHATS.updated.desc())
        query = query.where(_CHATS.visitor == self.visitor)
        if text:
            in_title, in_line = (
                casefold(column).contains(text.casefold(), autoescape=True)
                for column in (_CHATS.title, _LINES.text)
            )
            query = query.where(in_title | sa.exists().where(_LINES.chat_id == _CHATS.id, in_line))
        with self.database.connect() as connection:
            return [SavedChat(*row) for row in connection.execute(query)]

    def size(self) -> int:
        """Roughly the bytes that all these chats take in the database."""
        with self.database.connect() as connection:
            return int(connection.execute(_SIZE, {"visitor": self.visitor}).scalar_one())

    def delete(self, chat_id: str) -> None:
        with self.database.begin() as connection:
            mine = (_CHATS.id == chat_id, _CHATS.visitor == self.visitor)
            if not connection.execute(tables.chats.delete().where(*mine)).rowcount:
                raise GreenroomError(f"There is no chat {chat_id}.")
        index = self.index_path(chat_id)
        for path in index.parent.glob(f"{index.name}*"):
            path.unlink()

    def index_path(self, chat_id: str) -> Path:
        return self._folder / "recall" / f"{chat_id}.db"
