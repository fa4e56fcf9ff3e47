"""Whose studio a request belongs to."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import gradio as gr
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.routing import BaseRoute

from graph.studio import Studio


class Host:
    """Local mode: every request is the owner's. `greenroom.page.public` has the other mode."""

    public = False
    max_upload = 4_000_000_000  # bytes in one request
    embedded_in: tuple[str, ...] = ()  # the other sites that may show the page in a frame
    seats = 100  # tabs in use at once

    def __init__(self, studio: Studio) -> None:
        self._studio = studio

    def studio(self, request: gr.Request | Request) -> Studio:
        return self._studio

    def allow_upload(self, request: Request, size: int) -> None:
        """Raises `GreenroomError` if there is no room for `size` more bytes."""

    def panel(self) -> None:
        """Draws what this mode has to tell the player."""

    def middleware(self) -> list[Middleware]:
        return []

    def routes(self) -> list[BaseRoute]:
        return []

    @asynccontextmanager
    async def lifespan(self, app: Any) -> AsyncIterator[None]:
        """Held while the server runs."""
        yield
