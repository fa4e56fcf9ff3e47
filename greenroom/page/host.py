"""Whose studio a request belongs to."""

import gradio as gr
from starlette.requests import Request

from graph.studio import Studio


class Host:
    """Local mode: every request is the owner's."""

    public = False
    max_upload = 200_000_000  # bytes in one request

    def __init__(self, studio: Studio) -> None:
        self._studio = studio

    def studio(self, request: gr.Request | Request) -> Studio:
        return self._studio

    def allow_upload(self, request: Request, size: int) -> None:
        """Raises `GreenroomError` if there is no room for `size` more bytes."""

    def panel(self) -> None:
        """Draws what this mode has to tell the player."""
