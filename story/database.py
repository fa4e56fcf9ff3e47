"""Opens the database and brings it to the current format."""

import json
import os
from functools import partial
from pathlib import Path

import sqlalchemy as sa

from settings.errors import GreenroomError
from story.backends import Backend, Postgres, Sqlite, casefold

__all__ = ["FORMAT", "casefold", "open_database"]

FORMAT = "0001"
MIGRATIONS = Path(__file__).parent / "migrations"


def open_database(folder: Path) -> sa.Engine:
    """The one at GREENROOM_DATABASE_URL, or else a file in `folder`."""
    url = os.environ.get("GREENROOM_DATABASE_URL", "").strip()
    backend: Backend = Postgres(url) if url else Sqlite(folder / "greenroom.db")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        engine = backend.engine(json_serializer=partial(json.dumps, ensure_ascii=False))
        with engine.connect() as connection:
            found = _format(connection)
        if found > FORMAT:
            raise GreenroomError(f"{backend.name} was written by a newer Greenroom; upgrade to open it.")
        if found < FORMAT:
            _migrate(engine, backend)
        backend.settle(engine)
    except (OSError, sa.exc.DatabaseError) as error:
        cause = getattr(error, "orig", None) or getattr(error, "strerror", error)
        cause = str(cause).partition("\n")[0]
        raise GreenroomError(f"Cannot open {backend.name} ({cause}); {backend.remedy}.") from None
    return engine


def _format(connection: sa.Connection) -> str:
    if not sa.inspect(connection).has_table("alembic_version"):
        return ""
    return connection.scalar(sa.text("SELECT version_num FROM alembic_version")) or ""


def _migrate(engine: sa.Engine, backend: Backend) -> None:
    from alembic import command, config  # slow to import, and rarely needed

    with engine.begin() as connection:  # all or nothing, and one process at a time
        backend.lock(connection)
        if "" < (found := _format(connection)) < FORMAT:
            backend.back_up(connection, found)
        alembic = config.Config(attributes={"connection": connection})
        alembic.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        command.upgrade(alembic, FORMAT)
