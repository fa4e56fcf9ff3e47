"""The open tabs' screens, each within reach of its own studio only."""

import time
from contextlib import suppress

import gradio as gr
from starlette.requests import Request

from graph.studio import Studio
from greenroom.page.host import Host
from greenroom.page.screen import Screen
from settings.errors import GreenroomError

IDLE_SECONDS = 30 * 60
MOST = 2000  # a script can invent tabs, and never close them
Key = tuple[Studio, str | None]


class Tabs:
    """A screen that was let go is made again from the chat that the browser names."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._screens: dict[Key, tuple[Screen, float]] = {}  # the longest idle first

    def screen(self, request: gr.Request, chat_id: str) -> Screen:
        studio = self._host.studio(request)
        key = (studio, request.session_hash)
        screen = (
            self._screens.pop(key)[0] if key in self._screens else Screen(studio, chat_id, self._host.public)
        )
        self._sweep()
        self._screens[key] = (screen, time.monotonic())
        return screen

    def find(self, request: Request, screen_id: str) -> Screen | None:
        studio = self._host.studio(request)
        own = (screen for (owner, _), (screen, _) in self._screens.items() if owner is studio)
        return next((screen for screen in own if screen.id == screen_id), None)

    def close(self, request: gr.Request) -> None:
        with suppress(GreenroomError, KeyError):
            self._screens.pop((self._host.studio(request), request.session_hash))[0].close()

    def _sweep(self) -> None:
        spare: list[Key] = []
        stale = time.monotonic() - IDLE_SECONDS
        for key, (screen, used) in self._screens.items():
            if used > stale and len(self._screens) - len(spare) < MOST:
                break
            if not screen.busy:
                spare.append(key)
        for key in spare:
            self._screens.pop(key)[0].close()
