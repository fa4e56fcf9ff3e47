"""Background work on a chat's memory: the recall index, and each character's summary."""

import asyncio
import sqlite3
import time
from collections.abc import Callable

from engines.base import DEFAULT_CONTEXT, ModelError
from engines.threads import in_daemon_thread
from nodes.events import Notice
from nodes.readying import prompt_for
from nodes.state import Context
from nodes.summary import summarise, unsummarised
from settings.errors import GreenroomError
from story.evidence import study
from story.recall import EncoderError
from story.view import view_for

SETTLE_SECONDS = 0.05
CLOSE_SECONDS = 3
INDEX_SECONDS = 0.2  # while somebody is speaking
PATIENCE = 2  # a summary gives way to the player this often, and is then left to finish


class Upkeep:
    def __init__(self, context: Context, busy: Callable[[], bool]) -> None:
        self._context = context
        self._busy = busy
        self._closed = False
        self._indexing: asyncio.Task[None] | None = None
        self._summarising: asyncio.Task[None] | None = None
        self._in_the_way = False
        self._gave_way = 0
        self.due = context.summaries_due

    def start(self) -> None:
        if not self._indexing or self._indexing.done():
            self._indexing = asyncio.create_task(self._index_and_study())
        if self.due and (not self._summarising or self._summarising.done()):
            self._summarising = asyncio.create_task(self._summarise())

    def give_way(self) -> None:
        if self._summarising and self._in_the_way and self._gave_way < PATIENCE:
            self._gave_way += self._summarising.cancel()

    async def summarised(self) -> None:
        if self._summarising:
            await asyncio.wait([self._summarising])

    async def close(self) -> None:
        self._closed = True
        if self._indexing:
            await asyncio.wait(
                [self._indexing], timeout=CLOSE_SECONDS
            )  # it stops by itself, unless downloading
        for task in filter(None, (self._summarising, self._indexing)):
            task.cancel()
            await asyncio.wait([task])

    async def index(self, should_stop: Callable[[], bool] = lambda: False) -> None:
        lines = [line for line in self._context.chat.transcript.branch if line.status == "complete"]
        await self._with_encoder(lambda: self._context.recall.index(lines, should_stop=should_stop))

    async def _index_and_study(self) -> None:
        await asyncio.sleep(SETTLE_SECONDS)
        chat, deadline = self._context.chat, time.monotonic() + INDEX_SECONDS
        context = self._context.models.settings.context or DEFAULT_CONTEXT
        # A short chat fits in every prompt, and needs no index yet.
        if any(line.offset > min(context // 8, 1000) for line in chat.transcript.branch[-1:]):
            await self.index(lambda: self._closed or (self._busy() and time.monotonic() > deadline))
        await self._with_encoder(lambda: study(chat.scene.cast))

    async def _with_encoder(self, work: Callable[[], None]) -> None:
        try:
            if not self._closed:
                await in_daemon_thread(work)
        except (EncoderError, OSError, sqlite3.Error) as error:
            self._context.emit(Notice(f"Recall is limited for now, and will catch up later. {error}"))

    async def _summarise(self) -> None:
        while self.due:
            name = next(iter(self.due))
            try:
                self.due[name] = self.due[name] - 1 if await self._step(name) else 0
            except GreenroomError as error:
                self.due[name] = 0
                if isinstance(error, ModelError):  # a prompt that cannot be built is the reply's to report
                    self._context.emit(
                        Notice("A summary could not be written; nothing is lost, and it will be tried again.")
                    )
            finally:
                self._in_the_way = False
            if self.due[name] <= 0:
                del self.due[name]
            elif self._busy():
                return

    async def _step(self, name: str) -> bool:
        chat = self._context.chat
        if name not in chat.scene.names:
            return False
        prompt = await prompt_for(view_for(chat, chat.next_line(name, "character")), self._context)
        if not unsummarised(prompt):
            return False
        self._in_the_way = prompt.engine.local
        async with self._context.models.admitted(lambda _: None):
            line, note = await summarise(prompt)
        self._gave_way = 0
        if line in chat.transcript.branch:  # the player may have changed branch
            chat.notes.add(line, note)
        return True
