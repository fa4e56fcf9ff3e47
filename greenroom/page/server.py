"""Serves the page, to this machine only."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from graph.studio import Studio
from greenroom.page import library
from greenroom.page.host import Host
from greenroom.page.http import add_http_api
from greenroom.page.layout import Page
from greenroom.page.look import LOOK
from settings.errors import GreenroomError

_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?")
# Gradio would otherwise accept uploads, serve files and relay URLs, though the page uses none of that.
_ROUTES = re.compile(
    r"/gradio_api/(queue/|heartbeat/|call/|cancel$|reset/?$|startup-events$|info/?$|app_id/?$)"
)
_POLICY = "img-src 'self' data:; media-src 'self'; connect-src 'self'; frame-ancestors 'self'"


def serve(port: int | None, *, address: str | None = None, public: bool = False, open_browser: bool) -> None:
    host = Host(Studio.own())
    page = Page(host)
    with page.blocks:
        add_http_api(host)
    routes = [*library.routes(host)]
    try:
        _, url, _ = page.blocks.launch(
            server_name="127.0.0.1",
            server_port=port,
            share=False,
            inbrowser=open_browser,
            quiet=True,
            prevent_thread_lock=True,
            app_kwargs={"middleware": [Middleware(Guard)], "routes": routes},
            max_threads=200,  # this caps async events too, and Stop needs a slot
            footer_links=[],
            run_history=False,
            enable_monitoring=False,
            ssr_mode=False,
            **LOOK,
        )
    except (OSError, OverflowError):
        raise GreenroomError(f"Port {port or 7860} cannot be used; choose another with --port.") from None
    print(f"Greenroom is at {url} (Ctrl-C quits)", flush=True)
    page.blocks.block_thread()


class Guard:
    """Keeps other web pages from driving the app, and the page from loading anything from other hosts."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).append("Content-Security-Policy", _POLICY)
            await send(message)

        allowed = scope["type"] == "lifespan" or self._allowed(scope["path"], Headers(scope=scope))
        await (self.app if allowed else PlainTextResponse("Forbidden", 403))(scope, receive, with_policy)

    @staticmethod
    def _allowed(path: str, headers: Headers) -> bool:
        host = headers.get("host", "")
        own_page = headers.get("origin", f"http://{host}") == f"http://{host}"
        return bool(
            _LOOPBACK.fullmatch(host) and own_page and (_ROUTES.match(path) or "/gradio_api/" not in path)
        )
