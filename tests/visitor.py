"""A visitor who makes the page's own requests, without a browser. The load benchmark uses it too."""

import json
import secrets
from contextlib import asynccontextmanager

import httpx
from gradio_client.utils import apply_diff


class Visitor:
    def __init__(self, url, cookies=None, session=None):
        self.http = httpx.AsyncClient(
            base_url=url, cookies=cookies, timeout=120, verify=False, trust_env=False
        )
        self.session = session or secrets.token_hex(5)
        self.chat = self.screen = ""

    @asynccontextmanager
    async def on_the_page(self):
        """Loads the page, and holds its heartbeat open as a tab does."""
        async with self.http:
            (await self.http.get("/")).raise_for_status()
            self.handlers = [
                d for d in (await self.http.get("/config")).json()["dependencies"] if d["backend_fn"]
            ]
            async with self.http.stream("GET", f"/gradio_api/heartbeat/{self.session}"):
                await self.call(self.handler("load"), [])
                yield self

    def handler(self, name):
        """By its API name, or by the event that starts it."""
        return next(
            d for d in self.handlers if name in (d["api_name"], *(event for _, event in d["targets"]))
        )

    async def join(self, handler, data, event_data=None, query=None):
        event = {"fn_index": handler["id"], "data": data, "event_data": event_data}
        return await self.http.post(
            "/gradio_api/queue/join", json={**event, "session_hash": self.session}, params=query
        )

    async def messages(self):
        async with self.http.stream(
            "GET", "/gradio_api/queue/data", params={"session_hash": self.session}
        ) as rows:
            async for row in rows.aiter_lines():
                if row.startswith("data:"):
                    yield json.loads(row[5:])

    async def updates(self, handler, data, **options):
        """Runs a handler, and yields its outputs each time that they change."""
        (await self.join(handler, data, **options)).raise_for_status()
        outputs = None
        async for message in self.messages():
            if message.get("success") is False:
                raise RuntimeError(message)
            if message["msg"] == "process_generating":
                sent = message["output"]["data"]
                outputs = list(map(apply_diff, outputs, sent, strict=True)) if outputs else sent
                if "screen" in outputs[0]:
                    self.chat, self.screen = outputs[0]["chat"], outputs[0]["screen"]
                yield outputs

    async def call(self, handler, data, **options):
        """All that a handler showed, as one text."""
        return "\n".join([json.dumps(outputs) async for outputs in self.updates(handler, data, **options)])

    async def say(self, text):
        return await self.call(self.handler("say"), [self.chat, text])
