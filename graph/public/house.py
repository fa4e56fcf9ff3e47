"""Lets visitors in, frees the studios of those who have left, and deletes what has expired."""

import asyncio
import logging
import shutil
import threading
import time
from collections.abc import Iterable
from pathlib import Path

import sqlalchemy as sa

from graph.public.models import SharedModels
from graph.public.studio import VisitorStudio
from settings.errors import GreenroomError
from settings.servers import Settings
from story.register import DAY, Register

IDLE_MINUTES = 30
SWEEP_SECONDS = 60
log = logging.getLogger(__name__)


class House:
    def __init__(self, settings: Settings, database: sa.Engine, folder: Path) -> None:
        self.limits = settings.hosting
        self.models = SharedModels(settings)
        self._database = database
        self._register = Register(database)
        self._folder = folder / "visitors"
        self._studios: dict[str, VisitorStudio] = {}
        self._door = threading.Lock()  # some routes run in threads

    def studio(self, visitor: str) -> VisitorStudio:
        with self._door:
            if visitor not in self._studios:
                self._make_space()
                self._studios[visitor] = VisitorStudio(
                    self.models, self._database, self._folder / visitor, visitor
                )
            self._studios[visitor].seen = time.monotonic()
            return self._studios[visitor]

    async def keep_tidy(self) -> None:
        while True:
            try:
                self.sweep()
            except sa.exc.DBAPIError, OSError:
                log.exception("Expired data could not be deleted, and will be tried again.")
            await asyncio.sleep(SWEEP_SECONDS)

    def sweep(self) -> None:
        with self._door:
            for visitor, studio in list(self._studios.items()):
                if not studio.busy and studio.seen < time.monotonic() - 60 * IDLE_MINUTES:
                    self._release(visitor)
            self._register.still_here(list(self._studios))
            expiry = time.time() - self.limits.keep_days * DAY
            self._erase(self._register.expire(expiry, onlookers_before=time.time() - 60 * IDLE_MINUTES))
            # A process on another machine may have expired them, and could not reach these files.
            old = {folder.name for folder in self._folder.glob("*") if folder.stat().st_mtime < expiry}
            self._erase(old and old - self._register.everybody())

    def _make_space(self) -> None:
        if len(self._studios) >= self.limits.visitors:
            idle = [visitor for visitor, studio in self._studios.items() if not studio.busy]
            if not idle:
                raise GreenroomError(f"All {self.limits.visitors} places are taken; try again in a minute.")
            self._release(min(idle, key=lambda v: (self._studios[v].played, self._studios[v].seen)))

    def _release(self, visitor: str) -> None:
        self._studios.pop(visitor).models.close()
        self._erase(self._register.drop_onlooker(visitor))

    def _erase(self, visitors: Iterable[str]) -> None:
        for visitor in visitors:
            shutil.rmtree(self._folder / visitor, ignore_errors=True)  # most have no files
