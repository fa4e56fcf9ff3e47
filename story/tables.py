"""The database's tables. A change here needs a new file in `migrations/versions`."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
)

metadata = MetaData()


def _chat_id(*, primary_key: bool = False) -> Column[str]:
    return Column(
        "chat_id", ForeignKey("chats.id", ondelete="CASCADE"), primary_key=primary_key, nullable=False
    )


chats = Table(
    "chats",
    metadata,
    Column("id", Text, primary_key=True),
    Column("title", Text, nullable=False),
    Column("scene", JSON, nullable=False),
    Column("head_id", Integer),
    Column("muted", JSON, nullable=False),
    Column("absent", JSON, nullable=False),
    Column("afresh", Boolean, nullable=False),
    Column("updated", Float, nullable=False),
    Column("visitor", Text, nullable=False),  # empty for the owner of the app
    Column("origin", JSON),  # what an imported file held that we do not use
    Index("chats_of_visitor", "visitor", "updated"),
)

lines = Table(
    "lines",
    metadata,
    Column("id", Integer, primary_key=True),
    _chat_id(),
    Column("parent_id", Integer),
    Column("speaker", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("witnesses", Text, nullable=False),  # one name a line
    Column("whisper", Boolean, nullable=False),
    Column("created", Float, nullable=False),
    Column("thoughts", JSON),
    Column("provenance", JSON),
    Column("origin", JSON),
    Index("lines_of_chat", "chat_id", "id"),
    sqlite_autoincrement=True,  # an id is never given out twice
)

notes = Table(
    "notes",
    metadata,
    Column("id", Integer, primary_key=True),
    _chat_id(),
    Column("line_id", Integer, nullable=False),
    Column("owner", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("about", Text, nullable=False),  # the player's name, on a memory
    Column("text", Text, nullable=False),
    Column("pinned", Boolean, nullable=False),
    Column("live", Boolean, nullable=False),  # its line is on its chat's current branch
    Index("notes_of_owner", "chat_id", "owner", "kind", "line_id"),
    Index("notes_about_player", "about", "owner"),
    Index("notes_of_line", "line_id"),
    sqlite_autoincrement=True,
)

passages = Table(
    "passages",
    metadata,
    _chat_id(primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("previous", Text, nullable=False),
    Column("text", Text, nullable=False),
)

visitors = Table(
    "visitors",
    metadata,
    Column("id", Text, primary_key=True),  # a digest of their cookie
    Column("seen", Float, nullable=False),
    Column("played", Boolean, nullable=False),  # they did more than load the page
)

spending = Table(
    "spending",
    metadata,
    Column("day", Integer, primary_key=True, autoincrement=False),  # since 1970, in UTC
    Column("item", Text, primary_key=True),
    Column("amount", BigInteger, nullable=False),
)
