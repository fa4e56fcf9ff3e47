"""Two ways to share fairly: a queue, and a pace."""

import asyncio
import math
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from engines.base import Progress
from settings.errors import GreenroomError


class Queue:
    """First come, first served, `slots` at a time."""

    def __init__(self, slots: int) -> None:
        self._slots = slots
        self._line: list[asyncio.Event] = []  # those being served stand at its head

    @asynccontextmanager
    async def turn(self, progress: Progress) -> AsyncIterator[None]:
        moved = asyncio.Event()
        self._line.append(moved)
        try:
            waited = False
            while (place := self._line.index(moved) + 1 - self._slots) > 0:
                progress(f"Waiting for the model: you are number {place} in the queue")
                waited = await moved.wait()
                moved.clear()
            if waited:
                progress("Your turn has come")
            yield
        finally:
            position = self._line.index(moved)
            del self._line[position]
            for behind in self._line[position:]:
                behind.set()


class Rate:
    """At most `limit` in any minute."""

    def __init__(self, limit: int, things: str) -> None:
        self._limit, self._things = limit, things
        self._times: deque[float] = deque(maxlen=limit)

    def count(self) -> None:
        now = time.monotonic()
        if len(self._times) == self._limit and (wait := self._times[0] + 60 - now) > 0:
            raise GreenroomError(
                f"The limit here is {self._limit} {self._things} a minute; try again in {math.ceil(wait)} s."
            )
        self._times.append(now)
