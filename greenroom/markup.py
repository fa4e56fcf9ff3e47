"""Lines as HTML, for the page and for notebooks. Whatever a model wrote stays text, and fetches nothing."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import jinja2
from markdown_it import MarkdownIt
from markupsafe import Markup

from greenroom import looks
from nodes.events import Message
from settings.scene import Scene, Style

HTML = Path(__file__).parent / "html"
_INLINE = ["emphasis", "newline", "backticks"]
# Rules are switched on one by one, so links, images and raw HTML do not exist.
_MARKDOWN = {
    "roleplay": MarkdownIt("zero", {"breaks": True}).enable(_INLINE),
    "banter": MarkdownIt("zero", {"breaks": True}),
    "panel": MarkdownIt("zero", {"breaks": True}).enable(
        [*_INLINE, "list", "fence", "blockquote", "table", "heading"]
    ),
}


@lru_cache(maxsize=1024)
def text_html(text: str, style: Style) -> Markup:
    """In banter, each row is a paragraph, which the style sheet draws as a bubble of its own."""
    return Markup(_MARKDOWN[style].render(text.replace("\n", "\n\n") if style == "banter" else text))


TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(HTML),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.globals.update(looks=looks, text_html=text_html)


def html(template: str, **values: object) -> str:
    return TEMPLATES.get_template(f"{template}.html").render(values)


def transcript_html(scene: Scene, lines: Iterable[Message]) -> str:
    return html("notebook", scene=scene, lines=lines)
