"""What every request must pass, in every mode."""

import re
import secrets
from base64 import b64decode
from collections.abc import Sequence

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = re.compile(r"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?")
STARTUP = "/gradio_api/startup-events"  # Gradio calls it as it launches; later calls do nothing
# Gradio would otherwise accept uploads, serve files and relay URLs, though the page uses none of that.
_GRADIO = re.compile(r"/gradio_api/(queue/(join|data)|(heartbeat|call)/.+|cancel|(reset|info|app_id)/?)")
_POLICY = "img-src 'self' data:; media-src 'self'; connect-src 'self'; frame-ancestors 'self'"


class Guard:
    """Keeps other web pages from driving the app, and the page from loading anything from other hosts."""

    def __init__(self, app: ASGIApp, *, public: bool, password: str, embedded_in: Sequence[str]) -> None:
        self._app = app
        self._password = password
        # Another site can point its own name at this machine, and so share an origin with the app.
        self._loopback_only = not (public or password)
        self._policy = " ".join([_POLICY, *embedded_in])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.append("Content-Security-Policy", self._policy)
                headers["X-Content-Type-Options"] = "nosniff"
            await send(message)

        refusal = None if scope["type"] == "lifespan" else self._refusal(scope, Headers(scope=scope))
        await (refusal or self._app)(scope, receive, with_policy)

    def _refusal(self, scope: Scope, headers: Headers) -> Response | None:
        path = scope["path"]
        if path == STARTUP:
            return None
        if self._loopback_only and not LOOPBACK.fullmatch(headers.get("host", "")):
            return PlainTextResponse("Open this Greenroom as localhost or 127.0.0.1.", 403)
        following_a_link = (scope.get("method"), path, headers.get("sec-fetch-mode")) == (
            "GET",
            "/",
            "navigate",
        )
        if not (following_a_link or _from_own_page(headers)):
            return PlainTextResponse("Other web pages may not use this Greenroom.", 403)
        if path.startswith("/login") or ("/gradio_api/" in path and not _GRADIO.fullmatch(path)):
            return PlainTextResponse("Forbidden", 403)
        if self._password and not secrets.compare_digest(_password(headers), self._password.encode()):
            challenge = {"WWW-Authenticate": 'Basic realm="Greenroom", charset="UTF-8"'}
            return PlainTextResponse("This Greenroom needs its password, with any name.", 401, challenge)
        return None


def _from_own_page(headers: Headers) -> bool:
    """Or from no page at all. Browsers send the first header only to loopback and over HTTPS."""
    if site := headers.get("sec-fetch-site"):
        return site in ("same-origin", "none")
    return "origin" not in headers or headers["origin"].partition("://")[2] == headers.get("host")


def _password(headers: Headers) -> bytes:
    try:
        return b64decode(headers.get("authorization", "").partition(" ")[2]).partition(b":")[2]
    except ValueError:
        return b""
