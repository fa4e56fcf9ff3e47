"""Serves the page: to this machine, to whoever has the password, or to the public."""

import gc
import os

from starlette.middleware import Middleware

from graph.public import House
from graph.studio import Studio
from greenroom.page import library
from greenroom.page.guard import LOOPBACK, Guard
from greenroom.page.host import Host
from greenroom.page.http import add_http_api
from greenroom.page.layout import Page
from greenroom.page.look import LOOK
from greenroom.page.public import PublicHost
from settings.errors import GreenroomError
from settings.home import home
from settings.hosting import on_space
from settings.servers import load_settings
from story.database import open_database

SHORTEST_PASSWORD = 12  # nothing slows down guessing


def serve(port: int | None, *, address: str | None = None, public: bool = False, open_browser: bool) -> None:
    if on_space():
        public, address = True, address or os.environ.get("GRADIO_SERVER_NAME", "0.0.0.0")
    address = _bracketed(address or "127.0.0.1")
    password = _password(needed=not (public or LOOPBACK.fullmatch(address)))
    host = PublicHost(House(load_settings(), open_database(home()), home())) if public else Host(Studio.own())
    # Otherwise Gradio keeps 10,000 events, and puts them all through pandas after each new one.
    os.environ.update(GRADIO_ANALYTICS_MAX_EVENTS="1", GRADIO_ANALYTICS_CACHE_FREQUENCY=str(2**62))
    page = Page(host)
    with page.blocks:
        add_http_api(host)
    # Seeing a Space, launch() would open a second port that takes new code, for a `demo` that we do not have.
    os.environ.pop("SYSTEM", None)
    guard = Middleware(Guard, public=public, password=password, embedded_in=host.embedded_in)
    routes = [*host.routes(), *page.routes, *library.routes(host)]
    try:
        _, url, _ = page.blocks.launch(
            server_name=address,
            server_port=port,
            share=False,
            inbrowser=open_browser and not public,
            quiet=True,
            prevent_thread_lock=True,
            app_kwargs={
                "middleware": [guard, *host.middleware()],
                "routes": routes,
                "lifespan": host.lifespan,
            },
            max_threads=2 * host.seats,  # this caps async events too, and Stop needs a slot
            state_session_capacity=2 * host.seats,
            footer_links=[],
            run_history=False,
            enable_monitoring=False,
            ssr_mode=False,
            **LOOK,
        )
    except OSError, OverflowError:
        raise GreenroomError(
            f"Port {port or 7860} of {address} cannot be used; choose another with --port or --host."
        ) from None
    print(f"Greenroom is at {url} ({'in public mode; ' * public}Ctrl-C quits)", flush=True)
    gc.freeze()  # or each full collection would stall every stream to walk the libraries
    page.blocks.block_thread()


def _bracketed(address: str) -> str:
    """An IPv6 address as a URL holds it."""
    return f"[{address.strip('[]')}]" if ":" in address else address


def _password(*, needed: bool) -> str:
    password = os.environ.get("GREENROOM_PASSWORD", "")
    if needed and not password:
        raise GreenroomError(
            "Listening beyond this machine would open your chats and keys to the network. "
            "Set GREENROOM_PASSWORD, or add --public to give each visitor chats of their own."
        )
    if password and len(password) < SHORTEST_PASSWORD:
        raise GreenroomError(f"GREENROOM_PASSWORD must have {SHORTEST_PASSWORD} characters or more.")
    return password
