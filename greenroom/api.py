"""The Python API.

Every chat runs on one background event loop. So the plain calls work inside a running loop, such as
Jupyter's, and summaries and thinking ahead go on between calls.
"""

import asyncio
import atexit
import queue
import threading
import warnings
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator, Iterable
from concurrent.futures import Future
from contextlib import aclosing, closing
from functools import cache
from pathlib import Path
from typing import Any

from graph.session import Session
from graph.studio import Studio
from greenroom.markup import transcript_html
from nodes.events import Error, Event, Message, Notice, Token
from settings.errors import GreenroomError
from settings.home import home
from settings.library import Library
from settings.scene import Scene
from settings.servers import load_settings

__all__ = ["AsyncChat", "Chat", "Event", "GreenroomError", "Lines", "Message", "Token"]


class Lines(list[Message]):
    """Saved lines. They print as a script, and show in a notebook as a chat."""

    def __init__(self, scene: Scene, lines: Iterable[Message]) -> None:
        super().__init__(line for line in lines if line.status != "skipped")
        self._scene = scene

    def __str__(self) -> str:
        return "\n\n".join(
            f"{line.speaker}: {line.text}{' [Incomplete]' * (line.status != 'complete')}" for line in self
        )

    def _repr_html_(self) -> str:
        return transcript_html(self._scene, self)


class _Seat:
    """What the plain and the async chat share."""

    def __init__(
        self, scene: str | Path = "", *, resume: str = "", afresh: bool = False, **keys: Any
    ) -> None:
        """Starts a chat from a scene's name or file, or from `keys` as in a scene file; or resumes one.

        Given both a scene and `keys`, the keys override the scene's.
        """
        if resume and (scene or keys):
            raise GreenroomError("Give either `resume` or a scene, not both.")
        library = Library(home())
        base = (
            library.scene(scene).model_dump(mode="json")
            if not resume and (scene or "cast" not in keys)
            else {}
        )
        if "cast" in keys:
            base |= {"opening": [], "lore": []}  # they were written for the other cast
        chosen = None if resume else library.build_scene(base | keys)

        async def sit() -> Session:
            settings = load_settings()
            studio = _studio(home(), repr(settings), *(server.secret for server in settings.servers.values()))
            session = Session(studio, studio.create(chosen, afresh) if chosen else studio.open(resume))
            session.conversation.rest()
            return session

        self._session = _submit(sit()).result()

    @property
    def id(self) -> str:
        """For `resume`, and for `greenroom chat --resume`."""
        return self._session.chat.id

    @property
    def history(self) -> Lines:
        """The current branch."""
        return Lines(self._session.chat.scene, map(Message.of, self._session.chat.transcript.branch))

    def stop(self) -> None:
        """Stops the run in progress. Any thread may call this."""
        _submit(self._session.send("/stop", lambda _: None)).result()

    def typing(self, draft: str) -> None:
        """Lets a local model think about a line before it is sent."""
        _loop().call_soon_threadsafe(self._session.typing, draft)

    def _repr_html_(self) -> str:
        return self.history._repr_html_()

    def _start(self, text: str, deliver: Callable[[Event | None], None]) -> Callable[[], Future[None]]:
        """Begins a command, whose events end with None. Returns a function that ends it and cleans up."""

        async def begin() -> asyncio.Task[None]:
            task = asyncio.create_task(self._session.send(text, deliver))
            task.add_done_callback(lambda _: deliver(None))
            return task

        async def end() -> None:
            task = await asyncio.wrap_future(begun)
            task.cancel()
            await asyncio.wait([task])
            if not task.cancelled():
                task.result()

        begun = _submit(begin())
        return lambda: _submit(end())

    def _lines(self, events: Iterable[Event]) -> Lines:
        events = list(events)
        for event in events:
            if isinstance(event, Notice):
                warnings.warn(event.message, stacklevel=3)
            if isinstance(event, Error):
                raise GreenroomError(event.message)
        return Lines(self._session.chat.scene, (event for event in events if isinstance(event, Message)))


class Chat(_Seat):
    def send(self, text: str) -> Lines:
        """Says a line or runs a command, and returns the lines that it saved. Raises `GreenroomError`."""
        with closing(self.stream(text)) as events:
            return self._lines(events)

    def stream(self, text: str) -> Generator[Event]:
        """The same, as events; a failure is an `error` event. Leaving the loop early stops the run."""
        events: queue.SimpleQueue[Event | None] = queue.SimpleQueue()
        end = self._start(text, events.put)
        try:
            yield from iter(events.get, None)
        finally:
            end().result()


class AsyncChat(_Seat):
    async def send(self, text: str) -> Lines:
        async with aclosing(self.stream(text)) as events:
            return self._lines([event async for event in events])

    async def stream(self, text: str) -> AsyncGenerator[Event]:
        events: asyncio.Queue[Event | None] = asyncio.Queue()
        caller = asyncio.get_running_loop()

        def deliver(event: Event | None) -> None:
            caller.call_soon_threadsafe(events.put_nowait, event)

        end = self._start(text, deliver)
        try:
            while event := await events.get():
                yield event
        finally:
            await asyncio.wrap_future(end())


@cache
def _studio(*settings: object) -> Studio:
    """Chats share their models, unless the program has changed the settings in between."""
    studio = Studio.own()
    atexit.register(lambda: _submit(studio.close()).result())
    return studio


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="greenroom", daemon=True).start()
    return loop


def _submit[T](work: Coroutine[Any, Any, T]) -> Future[T]:
    return asyncio.run_coroutine_threadsafe(work, _loop())
