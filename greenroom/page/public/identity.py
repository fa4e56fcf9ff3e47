"""Tells visitors apart by a cookie, and keeps each one's Gradio sessions to themselves."""

import hashlib
import json
import re
import secrets
from typing import Any
from urllib.parse import urlencode

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from greenroom.page.guard import STARTUP

COOKIE = "greenroom-visitor"
COOKIE_SECONDS = 400 * 86_400  # the longest that browsers allow
MAX_EVENT_BYTES = 200_000
_TOKEN = re.compile(r"[\w-]{43}")
_ENTRANCES = ("/", "/config")  # for browsers, and for Gradio's clients
_HEARTBEAT = "/gradio_api/heartbeat/"
_NO_COOKIE = """<!doctype html><html lang="en"><title>Greenroom</title><body style="font-family: system-ui">
<p>Greenroom keeps your chats under a cookie, which your browser blocks inside this frame.
<a href="/" target="_blank">Open Greenroom in a tab of its own.</a>"""


class Identity:
    """Sets `request.state.visitor` to a digest of the cookie: nothing stored lets anybody in."""

    def __init__(self, app: ASGIApp, *, embedded: bool) -> None:
        self._app = app
        self._embedded = embedded

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] == STARTUP:
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        token = request.cookies.get(COOKIE, "")
        known = bool(_TOKEN.fullmatch(token))
        visitor = hashlib.sha256(token.encode()).hexdigest()[:32] if known else ""
        request.state.visitor = visitor

        async def privately(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.setdefault("Cache-Control", "private")
                if scope["path"] in _ENTRANCES:
                    headers["Cache-Control"] = "no-store"
                    headers.append("Set-Cookie", self._cookie(request, token if known else None))
            await send(message)

        app = self._app
        try:
            if not known and request.headers.get("sec-fetch-dest") == "iframe":
                app = _try_the_cookie(request)
            elif scope["path"].startswith("/gradio_api/"):
                scope, receive = await _confined(request, visitor)
        except HTTPException as refusal:
            app = PlainTextResponse(refusal.detail, refusal.status_code)
        return await app(scope, receive, privately)

    def _cookie(self, request: Request, token: str | None) -> str:
        cookie = f"{COOKIE}={token or secrets.token_urlsafe(32)}; Max-Age={COOKIE_SECONDS}; Path=/; HttpOnly"
        if self._embedded:
            return f"{cookie}; SameSite=None; Secure; Partitioned"
        return f"{cookie}; SameSite=Lax{'; Secure' * (request.url.scheme == 'https')}"


def _try_the_cookie(request: Request) -> ASGIApp:
    """Some browsers keep no cookie in a frame. One trip there and back finds that out."""
    if "cookie" in request.query_params:
        return HTMLResponse(_NO_COOKIE)
    return RedirectResponse("?" + urlencode({**request.query_params, "cookie": "set"}))


async def _confined(request: Request, visitor: str) -> tuple[Scope, Receive]:
    """Gradio gives a session to whoever names it. So each name gets its visitor's id in front."""
    scope, path = dict(request.scope), request.scope["path"]
    if not visitor:
        raise HTTPException(401, "Load the page or /config first, and send back the cookie that it sets.")
    if path == "/gradio_api/queue/join":
        event = await read_json(request)
        body = json.dumps({**event, "session_hash": _session(visitor, event.get("session_hash"))}).encode()
        unread = [{"type": "http.request", "body": body}]

        async def receive() -> Message:
            return unread.pop() if unread else await request.receive()

        return scope, receive
    if path == "/gradio_api/queue/data":
        session = _session(visitor, request.query_params.get("session_hash"))
        scope["query_string"] = urlencode({"session_hash": session}).encode()
    elif path.startswith(_HEARTBEAT):
        scope["path"] = _HEARTBEAT + _session(visitor, path.removeprefix(_HEARTBEAT))
    elif not path.startswith(("/gradio_api/info", "/gradio_api/app_id")):
        raise HTTPException(403, "Forbidden")  # the rest go by an event's id, which names no owner
    return scope, request.receive


def _session(visitor: str, name: object) -> str:
    if not (isinstance(name, str) and re.fullmatch(r"[\w-]{1,64}", name)):
        raise HTTPException(400, "That is not a session hash.")
    return f"{visitor}-{name}"


async def read_json(request: Request) -> dict[str, Any]:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_EVENT_BYTES:
            raise HTTPException(413, f"That is more than the limit of {MAX_EVENT_BYTES:,} bytes.")
    try:
        return {**json.loads(body, object_hook=_no_file)}
    except ValueError, TypeError, RecursionError:
        raise HTTPException(400, "That is not a JSON object.") from None


def _no_file(value: dict[str, Any]) -> dict[str, Any]:
    if "path" in value:  # Gradio would fetch it, whichever component it is for
        raise HTTPException(400, "Files cannot be named here.")
    return value
