"""The page's components, and the command that each one sends."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr
from starlette.routing import Route

from graph.session import Session
from greenroom.page.controls import cast_controls, scene_controls
from greenroom.page.host import Host
from greenroom.page.screen import Screen
from settings.errors import GreenroomError
from settings.library import DEFAULT_SCENE

PRIVATE: dict[str, Any] = {
    "api_visibility": "private",
    "concurrency_limit": None,
    "trigger_mode": "multiple",
    "show_progress": "hidden",
}
LATEST: dict[str, Any] = {**PRIVATE, "trigger_mode": "always_last"}
BUTTONS = {
    "Next": "/turn",
    "Round": "/round",
    "Auto": "/auto",
    "Stop": "/stop",
    "Retry": "/retry",
    "Undo": "/undo",
    "Draft": "/draft",
    "Help": "/help",
}
Updates = AsyncGenerator[dict[Any, Any]]


class BareChatInterface(gr.ChatInterface):
    def _setup_events(self) -> None:
        """The stock events lock the text box during a reply, and keep a transcript of their own."""


class Page:
    def __init__(self, host: Host) -> None:
        self.host = host
        self.routes: list[Route] = []  # for the server to mount
        self._screens: dict[str | None, Screen] = {}
        with gr.Blocks(
            title="Greenroom", fill_height=True, fill_width=True, analytics_enabled=False
        ) as self.blocks:
            self._lay_out()
            self._wire()

    def _lay_out(self) -> None:
        # The tab's chat. The browser holds it, so that an open tab outlives a restart of the app.
        self.chat_id = gr.Textbox(visible=False)
        self.settings = gr.State()  # changes whenever the controls are out of date
        self.remote = gr.HTML(elem_id="remote", js_on_load=Path(__file__).with_name("remote.js").read_text())
        with gr.Sidebar(width=250, elem_classes="greenroom") as self.left:
            self.scene = gr.Dropdown([DEFAULT_SCENE], allow_custom_value=True, label="Scene")
            self.afresh = gr.Checkbox(label="Start as a stranger", container=False)
            self.new = gr.Button("New chat", variant="primary", size="md")
            self.search = gr.Textbox(label="Search chats", placeholder="Search chats", container=False)
            self.chats = gr.HTML(elem_id="chats", apply_default_css=False)
            self.host.panel()
        with gr.Sidebar(width=320, position="right", elem_classes="greenroom") as self.right:
            self.cast = gr.HTML(elem_id="cast", apply_default_css=False)
            self.thoughts = gr.Checkbox(label="Show thoughts (spoilers)", container=False)
            gr.render(
                [self.chat_id],
                triggers=[self.settings.change],
                show_progress="hidden",
                concurrency_limit=None,
            )(self._controls)
        interface = BareChatInterface(
            lambda *_: None,
            # Every bubble is built by greenroom.markup, which escapes all that is not ours.
            chatbot=gr.Chatbot(
                elem_id="chat",
                elem_classes="greenroom",
                label="Chat",
                show_label=False,
                scale=1,
                height=300,  # it grows from this to fill the window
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
                placeholder="Say something, or type /help",
                submit_btn=True,
                autofocus=True,
                max_lines=8,
            ),
            analytics_enabled=False,
        )
        self.chatbot, self.textbox = interface.chatbot, interface.textbox
        self.status = gr.HTML(elem_id="status", apply_default_css=False)
        with gr.Row(elem_id="controls"):
            self.buttons = {
                gr.Button(
                    label, size="sm", min_width=0, variant="stop" if label == "Stop" else "secondary"
                ): command
                for label, command in BUTTONS.items()
            }
        self.outputs = [
            self.chatbot,
            self.status,
            self.cast,
            self.chats,
            self.textbox,
            self.chat_id,
            self.settings,
        ]

    def _wire(self) -> None:
        # A second listener could not empty the box: it would run only once the replies were over.
        emptied = partial(self.textbox.submit, js="(...values) => (window.fillTextbox(''), values)")
        self.bind(emptied, str, self.textbox)
        for button, command in self.buttons.items():
            self.bind(button.click, partial(str, command))
        self.bind(
            self.new.click,
            lambda scene, afresh: f"/{'afresh' if afresh else 'new'} {scene}",
            self.scene,
            self.afresh,
        )
        self.scene.focus(self._scenes, None, self.scene, **PRIVATE)
        self.remote.submit(self._clicked, self.chat_id, self.outputs, **PRIVATE)
        self.remote.input(self._typing, self.chat_id, **PRIVATE)
        self.thoughts.change(self._toggle_thoughts, [self.chat_id, self.thoughts], self.chatbot, **PRIVATE)
        self.search.change(self._search, [self.chat_id, self.search], self.chats, **LATEST)
        self.chat_id.change(None, self.chat_id, js="(id) => history.replaceState(null, '', '?chat=' + id)")
        # The chat is drawn first, since getting a model ready takes a second or more.
        drawn = self.blocks.load(self._open, None, self.outputs, **PRIVATE)
        drawn.then(self._load_model, self.chat_id, self.outputs, **PRIVATE)
        self.blocks.unload(self._unload)

    def bind(
        self, listener: Callable[..., Any], command: Callable[..., str], *inputs: Any, redraw: bool = True
    ) -> None:
        """Has a component send the command that `command` makes of its `inputs`.

        A control that already shows its new value is not redrawn, which would take it from under the hand.
        """

        async def act(request: gr.Request, chat_id: str, *values: Any) -> Updates:
            screen = self.screen(request, chat_id)
            async for updates in self._draw(screen, screen.send(command(*values)), redraw):
                yield updates

        listener(act, [self.chat_id, *inputs], self.outputs, **(PRIVATE if redraw else LATEST))

    def screen(self, request: gr.Request, chat_id: str) -> Screen:
        if request.session_hash not in self._screens:
            studio = self.host.studio(request)
            try:
                conversation = studio.open(chat_id)
            except GreenroomError:
                conversation = studio.latest()
            self._screens[request.session_hash] = Screen(Session(studio, conversation, paced=True))
        return self._screens[request.session_hash]

    async def _draw(self, screen: Screen, frames: AsyncGenerator[None], redraw: bool = True) -> Updates:
        """Sends, for each frame, the components that have changed."""
        sent: dict[Any, Any] = {}
        moment = None
        async with aclosing(frames):
            async for _ in frames:
                chat = screen.session.chat
                now: dict[Any, Any] = {
                    self.chatbot: screen.bubbles(),
                    self.status: screen.status(),
                    self.chat_id: chat.id,
                }
                if moment != (moment := screen.moment):
                    now |= {self.cast: screen.cast(), self.chats: screen.chats()}
                    now[self.settings] = screen.controls_version(redraw)
                changed = {part: value for part, value in now.items() if sent.get(part) != value}
                sent |= changed
                if screen.draft is not None:
                    changed[self.textbox], screen.draft = screen.draft, None
                yield changed or gr.skip()

    async def _open(self, request: gr.Request) -> Updates:
        screen = self.screen(request, dict(request.query_params).get("chat", ""))
        async for updates in self._draw(screen, screen.send("")):
            yield updates

    async def _load_model(self, request: gr.Request, chat_id: str) -> Updates:
        screen = self.screen(request, chat_id)
        async for updates in self._draw(screen, screen.watch(screen.session.load_model)):
            yield updates

    async def _unload(self, request: gr.Request) -> None:
        if screen := self._screens.pop(request.session_hash, None):
            screen.close()

    async def _clicked(self, request: gr.Request, click: gr.EventData, chat_id: str) -> Updates:
        screen = self.screen(request, chat_id)
        async for updates in self._draw(screen, screen.send(click.text)):
            yield updates

    async def _typing(self, request: gr.Request, pause: gr.EventData, chat_id: str) -> None:
        self.screen(request, chat_id).session.typing(pause.text)

    async def _toggle_thoughts(self, request: gr.Request, chat_id: str, on: bool) -> list[dict[str, str]]:
        screen = self.screen(request, chat_id)
        screen.show_thoughts = on
        return screen.bubbles()

    async def _search(self, request: gr.Request, chat_id: str, text: str) -> str:
        screen = self.screen(request, chat_id)
        screen.search = text.strip()
        return screen.chats()

    def _controls(self, request: gr.Request, chat_id: str) -> None:
        chat = self.screen(request, chat_id).session.chat
        pickers = cast_controls(chat, self.bind)
        scene_controls(chat, self.bind)
        for picker in pickers:
            picker.focus(self._models, None, picker, **PRIVATE)

    async def _scenes(self, request: gr.Request) -> dict[str, Any]:
        return gr.update(choices=list(self.host.studio(request).library.scene_files()))

    async def _models(self, request: gr.Request) -> dict[str, Any]:
        return gr.update(choices=[("Default", ""), *await self.host.studio(request).models.offered()])
