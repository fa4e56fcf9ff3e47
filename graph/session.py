"""One person's seat: a tab, a terminal or a Python object. Text goes in, and events come out."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from importlib import import_module

import sqlalchemy as sa

from graph import commands
from graph.conversation import Conversation
from graph.studio import Studio
from nodes.events import Error, Event, Notice, Ready, Status
from nodes.pace import Pace
from nodes.readying import engine_for
from nodes.state import Emit
from settings.errors import GreenroomError
from story.chat import Chat


class Session:
    def __init__(self, studio: Studio, conversation: Conversation, *, pace: Pace | None = None) -> None:
        """`pace` slows autoplay to the speed of a reader or a voice."""
        self.studio = studio
        self.conversation = conversation
        self._pace = pace
        self._told: set[Notice] = set()
        self._draft = ""  # one typed during a reply waits for its end

    @property
    def chat(self) -> Chat:
        return self.conversation.chat

    async def send(self, text: str, emit: Emit) -> None:
        """Carries out a line or a command, and ends with `Ready`. Cancelling this stops the run."""

        async def perform(emit: Emit) -> None:
            order = commands.Order(self.studio, self.conversation, emit, self._pace)
            try:
                await commands.perform(order, text)
            finally:
                self.conversation = order.conversation

        self._draft = ""
        await self._attempt(perform, emit)

    async def load_model(self, emit: Emit) -> None:
        """Gets the first character's model ready, so that a download shows before the first line."""

        async def load(emit: Emit) -> None:
            import_module("graph.supervisor")  # now that the chat is shown, and before a reply waits for it
            await engine_for(self.chat.scene.cast[0].model, replace(self.conversation.context, emit=emit))

        await self._attempt(load, emit)

    def typing(self, draft: str) -> None:
        """Lets the cast think about a line that has not been sent. A command may be a whisper: never that."""
        draft = draft.strip()
        self._draft = "" if draft.startswith("/") or len(draft) > commands.MAX_LINE else draft
        self.conversation.rest(self._draft)

    async def _attempt(self, work: Callable[[Emit], Awaitable[None]], emit: Emit) -> None:
        def tell(event: Event) -> None:
            """Each notice once, and nothing that this person should not see."""
            if isinstance(event, Notice):
                if event in self._told:
                    return
                self._told.add(event)
            if isinstance(event, Error | Notice):
                event = replace(event, message=self.studio.discreet(event.message))
            elif isinstance(event, Status):
                event = Status(self.studio.discreet(event.text))
            emit(event)

        # A task of its own, so that another command can stop it without stopping our caller.
        task = asyncio.ensure_future(work(tell))
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError:
            task.cancel()
            await asyncio.wait([task])
            raise
        try:
            if not task.cancelled():
                task.result()
        except GreenroomError as error:
            tell(Error(str(error)))
        except sa.exc.DBAPIError as error:
            tell(Error(self.studio.unsaved(error)))
        for notice in list(self.conversation.notices):
            tell(notice)
        self.conversation.rest(self._draft)
        emit(Ready(self.chat.id))
