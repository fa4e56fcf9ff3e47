"""One tab: the work that it has started, and what it shows."""

import asyncio
import secrets
import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import nullcontext
from typing import IO, Any

from graph.session import Session
from graph.studio import Studio
from greenroom.live import Live
from greenroom.markup import html, text_html
from greenroom.page.panels import Panels, untouched
from greenroom.page.reader import Reader
from greenroom.page.window import Window
from nodes import events
from nodes.state import Emit
from settings.errors import GreenroomError
from story.line import Line

FRAME_SECONDS = 0.08
FRAMES_A_SECOND = 100  # for all tabs together: each costs Gradio a millisecond or two
QUIET_SECONDS = 1  # Gradio notices a closed tab only at a yield, so there is one even when nothing is new
WORTH_KEEPING = 40  # characters of a refused command
CUT_IN = {"/stop", "/whisper", "/retry", "/undo", "/redo", "/take", "/branch", "/edit"}
GO_TO_THE_END = {"/turn", "/round", "/auto", "/whisper", "/as", "/narrate", "/undo", "/redo", "/continue"}
ANSWERS = (
    events.Error,
    events.Notice,
    events.Info,
    events.Next,
    events.Recalled,
    events.Inspection,
    events.Mind,
)
Frames = AsyncGenerator[None]
Work = Callable[[Emit], Awaitable[None]]


class Screen:
    _watching = 0  # runs in all tabs

    def __init__(self, studio: Studio, chat_id: str, public: bool) -> None:
        try:
            conversation = studio.open(chat_id)
        except GreenroomError:
            conversation = studio.latest()
        self.id = secrets.token_hex(12)
        self.reader = Reader(lambda: self.session.chat.scene)
        self.session: Session = Session(studio, conversation, pace=self.reader)
        self.window = Window()
        self.panels = Panels(self.session, self.reader, public)
        self.answers: list[events.Event] = []
        self.recording: IO[bytes] | None = None
        self.recorder: asyncio.Task[Any] | None = None
        self.progress: float | None = None
        self.sending = asyncio.Lock()
        self._runs: dict[asyncio.Future[None], Live] = {}
        self._draft = (0, "")  # numbered, so that it is put in the text box once
        self._frames = 0
        self._revised = 0  # the last frame that came with larger parts
        self._stale = True  # more than the reply in progress may have changed
        self._sent: dict[str, Any] = {}
        self._facts: dict[str, Any] = {}

    @property
    def busy(self) -> bool:
        return bool(self._runs)

    def send(self, text: str) -> Frames:
        """An empty text only draws the page."""
        command = "".join(text.lower().split()[:1])
        line = bool(command) and (not command.startswith("/") or command.startswith("//"))
        mind = next((answer.speaker for answer in self.answers if isinstance(answer, events.Mind)), None)
        if command:
            self.answers, self._stale = [], True
        if line or command in GO_TO_THE_END:
            self.window.latest()
        if command == "/history":
            self.window.earlier()
        if command == "/stop" and self.recorder:
            self.recorder.cancel()

        async def work(emit: Emit) -> None:
            studio, chat = self.session.studio, self.session.chat
            head, welcome = chat.transcript.head, self.panels.welcome
            self.panels.welcome = welcome and not command
            with self.reader.cut_in() if line or command in CUT_IN else nullcontext():
                await self.session.send(text, emit)
            refused = any(isinstance(answer, events.Error) for answer in self.answers)
            if refused and (line or len(text) > WORTH_KEEPING) and head == chat.transcript.head:
                emit(events.Draft(text))  # back into the text box
            if mind and command in ("/pin", "/unpin", "/correct", "/forget"):  # keep the list in view
                await self.session.send(f"/mind {mind}", emit)
            if welcome and self.session.chat is not chat and command != "/delete" and untouched(studio, chat):
                await studio.delete(chat.id)  # the newcomer chose another scene

        return self.watch(work)

    async def watch(self, work: Work) -> Frames:
        """Does the work, and yields whenever the page should be drawn again. Closing this stops it."""
        live, urgent = Live(), asyncio.Event()

        def follow(event: events.Event) -> None:
            first_word = isinstance(event, events.Token) and not live.text
            if first_word or not isinstance(event, events.Token | events.Status | events.Started):
                urgent.set()
            self.reader.read(event, live)
            live.follow(event)
            self._keep(event)

        task = asyncio.ensure_future(work(follow))
        task.add_done_callback(lambda _: urgent.set())
        self._runs[task] = live
        Screen._watching += 1
        drawn, drawn_at = None, time.monotonic()
        try:
            while True:
                timer = task.get_loop().call_later(
                    max(FRAME_SECONDS, Screen._watching / FRAMES_A_SECOND), urgent.set
                )
                await urgent.wait()
                timer.cancel()
                urgent.clear()
                if task.done():
                    break
                now = time.monotonic()
                if quiet := now - drawn_at > QUIET_SECONDS:
                    live.status = live.status or "Working"
                state = (live.turn, live.text, live.status, self.reader.frame())
                if self._stale or state != drawn or quiet:
                    drawn, drawn_at = state, now
                    yield
            if not task.cancelled():
                task.result()
        except GreenroomError as error:
            self.answers.append(events.Error(str(error)))
        finally:
            Screen._watching -= 1
            del self._runs[task]
            task.cancel()
        self._stale = True
        yield

    def changes(self) -> dict[str, Any]:
        """The next frame, and whichever larger parts of the page differ from what was last sent."""
        chat = self.session.chat
        live = max(self._runs.values(), key=lambda live: (bool(live.turn), bool(live.status)), default=Live())
        changed = {}
        if self._stale:
            self._stale = False
            if chat.id != self._sent.get("chat", chat.id):
                self.window.latest()
                self.reader.hush()
            branch = chat.transcript.path(live.turn.after) if live.turn else chat.transcript.branch
            parts = {
                "lines": self.window.messages(chat, branch),
                "answers": self.panels.answers(self.answers),
                "chat": chat.id,
                **self.panels.sides(),
            }
            changed = {part: value for part, value in parts.items() if self._sent.get(part) != value}
            self._sent |= changed
            self._facts = self._facts_of(branch, live)
        self._frames += 1
        self._revised = self._frames if changed else self._revised
        frame = {
            "number": self._frames,
            "revised": self._revised,
            "text": str(text_html(live.text, chat.scene.style)),
            "status": live.status,
            "progress": self.progress,
            "speech": self.reader.frame(),
        }
        return {"frame": self._facts | frame, **changed}

    def resend(self) -> None:
        """The next frame will come with every part."""
        self._sent = {}

    def close(self) -> None:
        """The tab has gone: nothing it started goes on."""
        for task in self._runs:
            task.cancel()
        self.reader.hush()
        if self.recording:
            self.recording.close()
        self.session.conversation.stand_down()

    def _facts_of(self, branch: list[Line], live: Live) -> dict[str, Any]:
        """The part of a frame that stays the same while a reply grows."""
        chat, turn = self.session.chat, live.turn
        blank = turn and events.Message(
            0, turn.speaker, "", "complete", turn.kind, turn.whisper, turn.heard_by
        )
        return {
            "screen": self.id,
            "chat": chat.id,
            "title": chat.title,
            "welcome": self.panels.welcome,
            "moods": self.panels.moods(),
            "last": next((line.id for line in reversed(branch) if line.status != "skipped"), None),
            "speaker": turn and turn.speaker,
            "reason": turn and f"{turn.speaker} {turn.reason}.",
            "bubble": blank and html("line", scene=chat.scene, line=blank, takes=(), thoughts=None),
            "draft": list(self._draft),
        }

    def _keep(self, event: events.Event) -> None:
        self._stale |= not isinstance(event, events.Token | events.Status)
        if isinstance(event, ANSWERS):
            self.answers.append(event)
        if isinstance(event, events.Notice):
            print(event.message, flush=True)
        elif isinstance(event, events.Draft):
            self._draft = (self._draft[0] + 1, event.text)
