"""All that differs between SQLite and PostgreSQL."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import GenericFunction

from settings.errors import GreenroomError

BUSY_SECONDS = 30  # for another process's write


class Sqlite:
    remedy = "check the disk, or set GREENROOM_HOME to another folder"

    def __init__(self, path: Path) -> None:
        self.name = str(path)

    def engine(self, **options: Any) -> sa.Engine:
        url = sa.URL.create("sqlite", database=self.name)
        engine = sa.create_engine(url, connect_args={"timeout": BUSY_SECONDS}, **options)

        @sa.event.listens_for(engine, "connect")
        def configure(connection: sqlite3.Connection, _: Any) -> None:
            connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
            connection.create_function("casefold", 1, str.casefold, deterministic=True)  # lower() is ASCII

        return engine

    def settle(self, engine: sa.Engine) -> None:
        """Changes the file, so it waits until the format is known to be ours."""
        with engine.connect() as connection, suppress(sa.exc.OperationalError):  # another process is at it
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")

    def lock(self, connection: sa.Connection) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    def back_up(self, connection: sa.Connection, version: str) -> None:
        # A connection that holds the write lock cannot be the source.
        with (
            closing(sqlite3.connect(self.name)) as source,
            closing(sqlite3.connect(f"{self.name}.{version}.backup")) as copy,
        ):
            try:
                source.backup(copy)
            except sqlite3.Error as error:
                raise OSError(0, f"no backup could be made before upgrading it: {error}") from None


class Postgres:
    remedy = "check the server and GREENROOM_DATABASE_URL"

    def __init__(self, url: str) -> None:
        try:
            self._url = sa.make_url(url)
        except sa.exc.ArgumentError, ValueError:  # its message may quote a password
            self._url = sa.URL.create("unknown")
        if self._url.drivername.partition("+")[0] not in ("postgres", "postgresql"):
            raise GreenroomError("Write GREENROOM_DATABASE_URL as postgresql://USER:PASSWORD@HOST/DATABASE.")
        self.name = f"the database {self._url.database}"

    def engine(self, **options: Any) -> sa.Engine:
        try:
            from psycopg.types.string import StrDumperUnknown
        except ImportError:
            raise GreenroomError("PostgreSQL needs the extra `postgres`: uv sync --extra postgres.") from None

        class WithoutNul(StrDumperUnknown):
            def dump(self, text: str) -> Any:
                return super().dump(text.replace("\0", ""))  # PostgreSQL cannot store that character

        engine = sa.create_engine(
            self._url.set(drivername="postgresql+psycopg"),
            connect_args={"client_encoding": "utf8", "connect_timeout": 10},
            pool_pre_ping=True,  # so that a restart of the server costs no line
            **options,
        )
        sa.event.listen(engine, "connect", lambda raw, _: raw.adapters.register_dumper(str, WithoutNul))
        return engine

    def settle(self, engine: sa.Engine) -> None:
        """The server's owner has done that."""

    def lock(self, connection: sa.Connection) -> None:
        connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('greenroom migration'))")

    def back_up(self, connection: sa.Connection, version: str) -> None:
        quote = connection.dialect.identifier_preparer.quote
        schema = quote(f"backup_{version}")
        connection.exec_driver_sql(f"DROP SCHEMA IF EXISTS {schema} CASCADE; CREATE SCHEMA {schema}")
        for table in map(quote, sa.inspect(connection).get_table_names()):
            connection.exec_driver_sql(f"CREATE TABLE {schema}.{table} AS TABLE {table}")


Backend = Sqlite | Postgres


class casefold(GenericFunction[str]):
    """Python's `str.casefold`, in a query."""

    type = sa.Text()
    inherit_cache = True


@compiles(casefold, "postgresql")
def _lower(function: casefold, compiler: Any, **options: Any) -> str:
    return f"replace(replace(lower({compiler.process(function.clauses, **options)}), 'ß', 'ss'), 'ς', 'σ')"
