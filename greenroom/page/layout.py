"""The page's components, and the events that tie them to a tab's `Screen`."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

import gradio as gr

from graph.commands import COMMANDS
from greenroom.markup import html
from greenroom.page import library
from greenroom.page.actions import act, note
from greenroom.page.audio import audio_routes
from greenroom.page.blocks import LeanBlocks
from greenroom.page.host import Host
from greenroom.page.screen import Frames, Screen
from greenroom.page.tabs import Tabs
from settings.errors import GreenroomError

PRIVATE: dict[str, Any] = {
    "api_visibility": "private",
    "concurrency_limit": None,
    "trigger_mode": "multiple",
    "show_progress": "hidden",
}
SCRIPTS = ("remote", "scroll", "complete", "speech", "panels", "frame")  # they share one scope
Updates = AsyncGenerator[Any]
Html = partial(gr.HTML, apply_default_css=False, js_on_load=None, elem_classes="greenroom")
Column = partial(gr.Column, min_width=0)


class BareChatInterface(gr.ChatInterface):
    def _setup_events(self) -> None:
        """The stock events lock the text box during a reply, and keep a transcript of their own."""
        self.saved_conversations.unrender()  # its localStorage throws inside a Space's frame


class Page:
    def __init__(self, host: Host) -> None:
        self.host = host
        self.tabs = Tabs(host)
        self.routes = audio_routes(self.tabs)  # for the server to mount
        with LeanBlocks(
            title="Greenroom", fill_height=True, fill_width=True, analytics_enabled=False
        ) as self.blocks:
            self._lay_out()
            self._wire()

    def _lay_out(self) -> None:
        # The tab's chat. The browser holds it, so that an open tab outlives a restart of the app.
        self.chat_id = gr.Textbox(visible=False)
        with gr.Row(elem_id="shell"):
            with Column(elem_id="left"):
                Html(html("menu"), elem_id="menu")
                chats = Html(elem_id="chats")
                self.host.panel()
            with Column(elem_id="centre"):
                Html(html("bar"), elem_id="bar")
                scenes = Html(elem_id="scenes")
                interface = _chat_interface()
                answers = Html(elem_id="answers")
                Html(html("controls"), elem_id="controls")
            with Column(elem_id="right"):
                cast = Html(elem_id="cast")
        library.mount()
        scripts = (Path(__file__).with_name("scripts") / f"{name}.js" for name in SCRIPTS)
        self.remote = gr.HTML(
            elem_id="remote",
            html_template="<!-- Each frame is this component's value, and is drawn by its scripts. -->",
            js_on_load="\n".join(script.read_text("utf-8") for script in scripts),
            commands=[[name, known.usage, known.summary] for name, known in COMMANDS.items()],
        )
        self.textbox = interface.textbox
        self.outputs = {
            "frame": self.remote,
            "lines": interface.chatbot,
            "answers": answers,
            "cast": cast,
            "chats": chats,
            "scenes": scenes,
            "chat": self.chat_id,
        }

    def _wire(self) -> None:
        outputs = list(self.outputs.values())
        drawing = {**PRIVATE, "show_progress_on": self.remote}  # even unseen, each output would run a timer
        # A second listener could not empty the box: it would run only once the replies were over.
        emptied = "(chat, text) => (window.greenroom.sent(text), [chat, text])"
        self.textbox.submit(
            self._say, [self.chat_id, self.textbox], outputs, js=emptied, api_name="say", **drawing
        )
        self.remote.submit(self._act, self.chat_id, outputs, **drawing)
        self.remote.input(self._note, self.chat_id, **PRIVATE)
        self.blocks.load(self._open, None, outputs, **drawing)
        self.blocks.unload(self._unload)

    def screen(self, request: gr.Request, chat_id: str) -> Screen:
        try:
            return self.tabs.screen(request, chat_id)
        except GreenroomError as error:
            raise gr.Error(escape(str(error)), duration=None, print_exception=False) from None

    async def _draw(self, request: gr.Request, chat_id: str, start: Callable[[Screen], Frames]) -> Updates:
        screen = self.screen(request, chat_id)
        async with aclosing(start(screen)) as frames:
            async for _ in frames:
                async with screen.sending:  # each part is sent once, so none may overtake another
                    changes = screen.changes()
                    yield {self.outputs[part]: value for part, value in changes.items()}
        if len(changes) > 1:  # Gradio sends the last update again, and only a frame says how old it is
            yield {self.remote: changes["frame"]}

    async def _say(self, request: gr.Request, chat_id: str, text: str) -> Updates:
        async for updates in self._draw(request, chat_id, lambda screen: screen.send(text)):
            yield updates

    async def _act(self, request: gr.Request, click: gr.EventData, chat_id: str) -> Updates:
        start = partial(act, name=click.action, value=click.value)
        async for updates in self._draw(request, chat_id, start):
            yield updates

    async def _open(self, request: gr.Request) -> Updates:
        chat_id = dict(request.query_params).get("chat", "")
        async for updates in self._draw(request, chat_id, lambda screen: screen.send("")):
            yield updates

    async def _note(self, request: gr.Request, news: gr.EventData, chat_id: str) -> None:
        note(self.screen(request, chat_id), news.action, news.value)

    async def _unload(self, request: gr.Request) -> None:
        self.tabs.close(request)


def _chat_interface() -> gr.ChatInterface:
    return BareChatInterface(
        lambda *_: None,
        # Every bubble is built by greenroom.markup, which escapes all that is not ours.
        chatbot=gr.Chatbot(
            elem_id="chat",
            elem_classes="greenroom",
            label="Chat",
            show_label=False,
            scale=1,
            height=100,  # it grows from this to fill the window
            autoscroll=False,  # scroll.js does it
            render_markdown=False,
            sanitize_html=False,
            latex_delimiters=[],
            group_consecutive_messages=False,
            buttons=[],
            feedback_options=None,
        ),
        textbox=gr.Textbox(
            elem_id="say",
            label="Your line",
            placeholder="Say something, or type / or @",
            submit_btn=True,
            max_lines=8,
        ),
        analytics_enabled=False,
    )
