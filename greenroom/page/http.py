"""The HTTP API: one endpoint that takes a line or a command and streams the events."""

import asyncio
from collections.abc import AsyncGenerator
from typing import Any

import gradio as gr

from graph.session import Session
from greenroom.page.host import Host
from nodes.events import Error, Event
from settings.errors import GreenroomError


def add_http_api(host: Host) -> None:
    async def send(request: gr.Request, text: str, chat: str = "") -> AsyncGenerator[dict[str, Any]]:
        """Says a line or runs a command in a chat, or in a new one. The last event holds the chat's id."""
        try:
            studio = host.studio(request)
            if not chat:
                studio.allow("/new")
            session = Session(studio, studio.open(chat) if chat else studio.create(studio.library.scene()))
        except GreenroomError as error:
            yield Error(str(error)).to_json()
            return
        events: asyncio.Queue[Event | None] = asyncio.Queue()
        run = asyncio.create_task(session.send(text, events.put_nowait))
        run.add_done_callback(lambda _: events.put_nowait(None))
        try:
            while event := await events.get():
                yield event.to_json()
            run.result()
        finally:
            run.cancel()

    gr.api(send, api_name="send", concurrency_limit=None)
