"""Opens the SQLite file and brings it to the current format."""

import json
import sqlite3
from functools import partial
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from settings.errors import GreenroomError

FORMAT = "0001"


def open_database(folder: Path) -> sa.Engine:
    path = folder / "greenroom.db"
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(path)), json_serializer=partial(json.dumps, ensure_ascii=False)
    )
    sa.event.listen(engine, "connect", _configure)
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with engine.begin() as connection:
            found = _format(connection)
            if found > FORMAT:
                raise GreenroomError(f"{path} was written by a newer Greenroom; upgrade to open it.")
            if found < FORMAT:
                _migrate(connection)
    except (OSError, sa.exc.DatabaseError) as error:
        cause = getattr(error, "orig", None) or getattr(error, "strerror", error)
        raise GreenroomError(f"Cannot open {path} ({cause}); set GREENROOM_HOME to another folder.") from None
    return engine


def _configure(connection: sqlite3.Connection, _: Any) -> None:
    for pragma in ("journal_mode = WAL", "foreign_keys = ON", "secure_delete = ON"):
        connection.execute(f"PRAGMA {pragma}")
    connection.create_function("casefold", 1, str.casefold, deterministic=True)  # lower() is ASCII only


def _format(connection: sa.Connection) -> str:
    if not sa.inspect(connection).has_table("alembic_version"):
        return ""
    return connection.scalar(sa.text("SELECT version_num FROM alembic_version")) or ""


def _migrate(connection: sa.Connection) -> None:
    from alembic import command, config  # slow to import, and rarely needed

    connection.exec_driver_sql("BEGIN IMMEDIATE")  # all or nothing, and one process at a time
    alembic = config.Config(attributes={"connection": connection})
    alembic.set_main_option("script_location", str(Path(__file__).parent / "migrations").replace("%", "%%"))
    command.upgrade(alembic, "head")
