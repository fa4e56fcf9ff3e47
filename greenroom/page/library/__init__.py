"""The library, a dialog over the page: browse, edit, import, export, and set up servers.

Its screens are HTML drawn on demand by routes under /files/, so it adds nothing to the page's start-up.
Any element with `data-library="SCREEN"` opens it.
"""

from pathlib import Path

import gradio as gr
from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles

from greenroom.page.host import Host


def mount() -> None:
    """Call it once, inside the page's Blocks. It draws nothing."""
    gr.HTML(
        elem_id="library-loader",
        js_on_load="element.closest('.block').style.display = 'none'; import('/files/static/main.js')",
    )


def routes(host: Host) -> list[BaseRoute]:
    return [Mount("/files/static", StaticFiles(directory=Path(__file__).with_name("static")))]
