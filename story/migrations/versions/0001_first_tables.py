"""Format 1: chats, lines, notes and prompt passages; visitors and what they spend."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def required(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name, kind in types.items()]


def upgrade() -> None:
    def of_chat() -> sa.ForeignKeyConstraint:
        return sa.ForeignKeyConstraint(["chat_id"], ["chats.id"], ondelete="CASCADE")

    op.create_table(
        "chats",
        *required(id=sa.Text, title=sa.Text, scene=sa.JSON),
        sa.Column("head_id", sa.Integer),
        *required(muted=sa.JSON, absent=sa.JSON, afresh=sa.Boolean, updated=sa.Float, visitor=sa.Text),
        sa.Column("origin", sa.JSON),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("chats_of_visitor", "chats", ["visitor", "updated"])
    op.create_table(
        "lines",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("parent_id", sa.Integer),
        *required(chat_id=sa.Text, speaker=sa.Text, kind=sa.Text, text=sa.Text, status=sa.Text),
        *required(witnesses=sa.Text, whisper=sa.Boolean, created=sa.Float),
        sa.Column("thoughts", sa.JSON),
        sa.Column("provenance", sa.JSON),
        sa.Column("origin", sa.JSON),
        of_chat(),
        sqlite_autoincrement=True,
    )
    op.create_index("lines_of_chat", "lines", ["chat_id", "id"])
    op.create_table(
        "notes",
        sa.Column("id", sa.Integer, primary_key=True),
        *required(chat_id=sa.Text, line_id=sa.Integer, owner=sa.Text, kind=sa.Text, about=sa.Text),
        *required(text=sa.Text, pinned=sa.Boolean, live=sa.Boolean),
        of_chat(),
        sqlite_autoincrement=True,
    )
    op.create_index("notes_of_owner", "notes", ["chat_id", "owner", "kind", "line_id"])
    op.create_index("notes_about_player", "notes", ["about", "owner"])
    op.create_index("notes_of_line", "notes", ["line_id"])
    op.create_table(
        "passages",
        *required(chat_id=sa.Text, digest=sa.Text, previous=sa.Text, text=sa.Text),
        sa.PrimaryKeyConstraint("chat_id", "digest"),
        of_chat(),
    )
    op.create_table(
        "visitors", *required(id=sa.Text, seen=sa.Float, played=sa.Boolean), sa.PrimaryKeyConstraint("id")
    )
    op.create_table(
        "spending",
        *required(day=sa.Integer, item=sa.Text, amount=sa.BigInteger),
        sa.PrimaryKeyConstraint("day", "item"),
    )
