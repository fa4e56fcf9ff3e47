"""A public Greenroom's visitors, and what they have spent. Every process on the database shares it."""

import time
from collections.abc import Collection

import sqlalchemy as sa

from settings.errors import GreenroomError
from story import tables

DAY = 86_400
_VISITORS, _CHATS = tables.visitors.c, tables.chats.c
# SQLite and PostgreSQL spell an upsert alike, but SQLAlchemy has no one construct for both.
_ARRIVE = sa.text(
    "INSERT INTO visitors (id, seen, played) VALUES (:id, :now, :played) ON CONFLICT (id) "
    "DO UPDATE SET seen = excluded.seen, played = visitors.played OR excluded.played"
)
_SPEND = sa.text(
    "INSERT INTO spending (day, item, amount) VALUES (:day, :item, :amount) ON CONFLICT (day, item) "
    "DO UPDATE SET amount = spending.amount + excluded.amount RETURNING amount"
)


class Register:
    def __init__(self, database: sa.Engine) -> None:
        self._database = database

    def sign(self, visitor: str, *, played: bool) -> None:
        with self._database.begin() as connection:
            connection.execute(_ARRIVE, {"id": visitor, "now": time.time(), "played": played})

    def still_here(self, visitors: Collection[str]) -> None:
        with self._database.begin() as connection:
            connection.execute(
                tables.visitors.update().where(_VISITORS.id.in_(visitors)).values(seen=time.time())
            )

    def everybody(self) -> set[str]:
        with self._database.connect() as connection:
            return set(connection.scalars(sa.select(_VISITORS.id)))

    def spend(self, amount: int, *budgets: tuple[str, int, str]) -> None:
        """Takes `amount` from all of today's budgets, or from none. Each is a name, a limit and a refusal."""
        with self._database.begin() as connection:
            for item, limit, refusal in budgets:
                if connection.scalar(_SPEND, {"day": _today(), "item": item, "amount": amount}) > limit:
                    raise GreenroomError(refusal)

    def expire(self, players_before: float, onlookers_before: float) -> list[str]:
        """Deletes the visitors last seen before these times, with their chats, and returns their ids."""
        with self._database.begin() as connection:
            connection.execute(tables.spending.delete().where(tables.spending.c.day < _today()))
        onlookers = ~_VISITORS.played & (_VISITORS.seen < onlookers_before)
        return self._delete(onlookers | (_VISITORS.seen < players_before))

    def drop_onlooker(self, visitor: str) -> list[str]:
        """The same for one visitor, if all they ever did was load the page."""
        return self._delete(~_VISITORS.played & (_VISITORS.id == visitor))

    def _delete(self, which: sa.ColumnElement[bool]) -> list[str]:
        with self._database.begin() as connection:
            gone = list(connection.scalars(tables.visitors.delete().where(which).returning(_VISITORS.id)))
            for visitor in gone:
                connection.execute(tables.chats.delete().where(_CHATS.visitor == visitor))
        return gone


def _today() -> int:
    return int(time.time() // DAY)
