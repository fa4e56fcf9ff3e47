"""The page's theme and style sheets, as options for `launch()`."""

from pathlib import Path
from typing import Any

import gradio as gr

from greenroom.markup import HTML

_THEME = gr.themes.Default(
    primary_hue="emerald",
    neutral_hue="stone",
    radius_size="lg",
    font=["system-ui", "sans-serif"],
    font_mono=["ui-monospace", "monospace"],
).set(
    # The stock greys and greens are too faint to read.
    body_text_color_subdued="*neutral_600",
    block_info_text_color="*neutral_600",
    block_title_text_color="*neutral_700",
    input_placeholder_color="*neutral_500",
    input_placeholder_color_dark="*neutral_400",
    button_primary_background_fill="*primary_700",
    button_primary_background_fill_dark="*primary_700",
    button_primary_background_fill_hover="*primary_800",
    button_primary_background_fill_hover_dark="*primary_800",
    button_primary_border_color="*primary_700",
    button_cancel_background_fill="#b42318",
    button_cancel_background_fill_dark="#b42318",
    color_accent="*primary_700",
    body_background_fill_dark="#171514",
    background_fill_secondary="#f6f5f2",
    background_fill_secondary_dark="#201d1b",
)

_SHEETS = [HTML / "lines.css", *sorted(Path(__file__).with_name("styles").glob("*.css"))]
_CSS = "".join(sheet.read_text("utf-8") for sheet in _SHEETS)
# As `css_paths`, Gradio would add a stronger copy of some of the rules, and so change which one wins.
LOOK: dict[str, Any] = {"theme": _THEME, "head": f"<style>{_CSS}</style>"}
