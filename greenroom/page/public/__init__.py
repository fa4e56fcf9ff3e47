"""Public mode on the page: each request belongs to its visitor, who is told the terms."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import gradio as gr
from jinja2 import StrictUndefined, Template
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Route

from graph.public import House, VisitorStudio
from graph.public.house import IDLE_MINUTES
from greenroom.page.host import Host
from greenroom.page.public.belongings import belongings
from greenroom.page.public.identity import Identity, read_json
from settings.errors import GreenroomError
from settings.hosting import MEGABYTE, on_space

HERE = Path(__file__).parent


class PublicHost(Host):
    public = True

    def __init__(self, house: House) -> None:
        self._house = house
        self.max_upload = house.limits.upload_mb * MEGABYTE
        self.embedded_in = house.limits.embedded_in
        self.seats = house.limits.visitors

    def studio(self, request: gr.Request | Request) -> VisitorStudio:
        if not request.state.visitor:
            raise GreenroomError("Your chats are kept under a cookie; allow it, and load the page again.")
        return self._house.studio(request.state.visitor)

    def allow_upload(self, request: Request, size: int) -> None:
        self.studio(request).allow_upload(size)

    def panel(self) -> None:
        template = Template((HERE / "panel.html").read_text(), autoescape=True, undefined=StrictUndefined)
        gr.HTML(
            template.render(limits=self._house.limits, on_space=on_space(), idle_minutes=IDLE_MINUTES),
            elem_id="terms",
            js_on_load=(HERE / "panel.js").read_text(),
            apply_default_css=False,
        )

    def middleware(self) -> list[Middleware]:
        return [Middleware(Identity, embedded=bool(self.embedded_in))]

    def routes(self) -> list[BaseRoute]:
        return [
            Route("/visitor/key", self._key, methods=["GET", "POST"]),
            Route("/visitor/download", self._download),
        ]

    @asynccontextmanager
    async def lifespan(self, app: Any) -> AsyncIterator[None]:
        tidying = asyncio.create_task(self._house.keep_tidy())
        yield
        tidying.cancel()

    def _download(self, request: Request) -> Response:
        try:
            studio = self.studio(request)
            studio.allow("/export")
        except GreenroomError as error:
            return PlainTextResponse(str(error), 400)
        headers = {"Content-Disposition": 'attachment; filename="greenroom.zip"', "Cache-Control": "no-store"}
        return Response(belongings(studio), media_type="application/zip", headers=headers)

    async def _key(self, request: Request) -> Response:
        """A route of its own, since Gradio keeps a copy of every input. It never says the key."""
        try:
            models = self.studio(request).models
            if request.method == "POST":
                form = await read_json(request)
                models.use_key(*(str(form.get(field, "")).strip() for field in ("provider", "model", "key")))
        except GreenroomError as error:
            return JSONResponse({"error": str(error)}, 400)
        return JSONResponse({"model": models.own_model}, headers={"Cache-Control": "no-store"})
