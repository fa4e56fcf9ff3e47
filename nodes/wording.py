"""Renders the files in `prompts/`. Users' text only ever enters them as a value."""

import re
from pathlib import Path

import jinja2

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "prompts"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_ORIGINAL = re.compile(r"\{\{original\}\}", re.IGNORECASE)
_TEMPLATES.filters["in_place_of"] = lambda theirs, ours: _ORIGINAL.sub(lambda _: ours, theirs, count=1)
# Servers read these as the control tokens of a chat template, wherever they stand.
_CONTROL = re.compile(r"<(?=[|｜]|/?s>|(?:start|end)_of_turn>)|\[(?=/?(?:INST|SYSTEM_PROMPT)\])")


def render(template: str, **values: object) -> str:
    return render_with_opening(template, **values)[0]


def render_with_opening(template: str, **values: object) -> tuple[str, str]:
    """A task, and the first words of its answer if the template sets an `opening`."""
    rendered = _TEMPLATES.get_template(f"{template}.j2").make_module(values)
    return defused(str(rendered).strip()), defused(getattr(rendered, "opening", ""))


def defused(text: str) -> str:
    return _CONTROL.sub("\\g<0>\u200b", text)
