"""The library, a dialog over the page: browse, edit, import, export, and set up servers.

The scripts in `static/` draw it when it is first opened, and talk to the routes under /files/. So it adds
nothing to the page's start-up, and needs none of Gradio's file routes, which serve anyone's files to anyone.
Any element with `data-library="SCREEN"` opens it.
"""

from functools import partial
from pathlib import Path

import gradio as gr
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from greenroom.page.host import Host
from greenroom.page.library import playing, servers, shelves, transfer
from greenroom.page.library.calls import answer

_GET = {
    "forms": shelves.forms,
    "shelves/{shelf}": shelves.find,
    "shelves/{shelf}/item": shelves.read,
    "shelves/{shelf}/portrait": shelves.portrait,
    "shelves/{shelf}/export": transfer.export_item,
    "chats/export": transfer.export_chat,
    "host": transfer.limits,
    "models": servers.models,
    "servers": servers.show,
}
_POST = {
    "shelves/{shelf}/save": shelves.save,
    "shelves/{shelf}/duplicate": shelves.duplicate,
    "shelves/{shelf}/delete": shelves.delete,
    "pictures": shelves.keep_picture,
    "import": transfer.import_upload,
    "play": playing.play,
    "invent": playing.invent,
    "servers/save": servers.save,
    "servers/remove": servers.remove,
    "servers/test": servers.test,
    "servers/default": servers.choose_default,
    "servers/try": servers.try_default,
}


def mount() -> None:
    """Call it once, inside the page's Blocks. It draws nothing."""
    gr.HTML(
        elem_id="library-loader",
        js_on_load="element.closest('.block').style.display = 'none'; import('/files/static/main.js')",
    )


def routes(host: Host) -> list[BaseRoute]:
    return [
        Mount("/files/static", StaticFiles(directory=Path(__file__).with_name("static"))),
        *(
            Route(f"/files/{path}", partial(answer, host, handler), methods=[method])
            for method, handlers in (("GET", _GET), ("POST", _POST))
            for path, handler in handlers.items()
        ),
    ]
