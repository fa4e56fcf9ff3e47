"""An open chat. One run at a time has the floor; between runs, the cast remembers and thinks ahead."""

import asyncio
from collections.abc import Iterable, Iterator
from dataclasses import replace

from engines.models import Models
from graph.rehearsal import rehearse
from graph.upkeep import Upkeep
from nodes.events import Event, Notice
from nodes.foresight import Foresight
from nodes.state import Context, Emit, Turn
from story.chat import Chat
from story.recall import Recall

TURNS_BETWEEN_UPKEEP = 8  # a long run is never idle


class Conversation:
    def __init__(self, chat: Chat, models: Models, recall: Recall) -> None:
        self.chat = chat
        self.context = Context(chat, models, recall, Foresight(), self._note)
        self.upkeep = Upkeep(self.context, lambda: self.busy)
        self.notices: set[Notice] = set()  # from the background, for whoever sends the next command
        self._floor: asyncio.Task[object] | None = None
        self._rehearsal: asyncio.Task[None] | None = None
        self._closed = False

    @property
    def busy(self) -> bool:
        return self._floor is not None and not self._floor.done()

    async def take_floor(self) -> None:
        """Stops whatever is running, and holds the floor until the calling task ends."""
        while self._floor and self.busy and self._floor is not asyncio.current_task():
            if not self._floor.cancelling():
                self._floor.cancel()
            await asyncio.wait([self._floor])
        self._floor = asyncio.current_task()
        self._end_rehearsal()

    async def play(self, plan: Iterable[Turn], emit: Emit) -> None:
        from graph.supervisor import supervisor  # LangGraph takes most of a second, so the chat opens without

        await self.take_floor()
        self.upkeep.give_way()
        await supervisor.ainvoke({"plan": self._kept_up(plan)}, context=replace(self.context, emit=emit))

    def rest(self, draft: str = "") -> None:
        """Puts a pause to use. `draft` is what the player has typed so far."""
        if self.busy or self._closed:
            return
        self.upkeep.start()
        self._end_rehearsal()
        if self.context.models.settings.think_ahead:
            self._rehearsal = asyncio.create_task(self._rehearse(draft))

    def stand_down(self) -> None:
        """The player has gone, so no guess is worth the server's time."""
        self._end_rehearsal()
        self.context.foresight.forget()

    async def close(self) -> None:
        self._closed = True
        await self.take_floor()
        self.stand_down()
        await self.upkeep.close()
        self.context.recall.close()

    async def _rehearse(self, draft: str) -> None:
        await self.upkeep.summarised()  # a summary changes the prompt, and would evict what was read
        await rehearse(self.context, draft)

    def _end_rehearsal(self) -> None:
        if self._rehearsal:
            self._rehearsal.cancel()
            self._rehearsal = None

    def _kept_up(self, plan: Iterable[Turn]) -> Iterator[Turn]:
        for count, turn in enumerate(plan, 1):
            yield turn
            if count % TURNS_BETWEEN_UPKEEP == 0:
                self.upkeep.start()

    def _note(self, event: Event) -> None:
        if isinstance(event, Notice):
            self.notices.add(event)
