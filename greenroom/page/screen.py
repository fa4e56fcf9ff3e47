"""What one tab shows: the end of the transcript, the reply in progress, and the last command's answer."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from datetime import datetime

from graph.session import Session
from greenroom.live import Live
from greenroom.markup import html
from greenroom.page.plot import curves
from nodes import events
from nodes.state import Emit
from story.feelings import feelings_over_time
from story.line import Line

EARLIER = "/history"
# Browser and server both walk every bubble on each update, so few are shown and updates are spaced.
SHOWN, STEP = 30, 20
MORE = 100
FRAME_SECONDS = 0.1
CHATS_SHOWN = 100
WORTH_KEEPING = 40  # characters
ANSWERS = (
    events.Error,
    events.Notice,
    events.Info,
    events.Next,
    events.Recalled,
    events.Inspection,
    events.Mind,
)


class Screen:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.show_thoughts = False
        self.search = ""
        self.draft: str | None = None
        self._runs: list[Live] = []
        self._answers: list[events.Event] = []
        self._shown = SHOWN
        self._controls_show: object = None
        self._controls_version = 0
        self._drawn: dict[object, str] = {}
        self._tasks: set[asyncio.Future[None]] = set()
        self.moment = 0  # counts the events that can change the side panels

    def send(self, text: str) -> AsyncGenerator[None]:
        mind = next((answer.speaker for answer in self._answers if isinstance(answer, events.Mind)), None)
        self._answers = []
        self._shown = self._shown + MORE if text.strip() == EARLIER else self._shown
        if not text.startswith("/"):
            self._shown = SHOWN

        async def work(emit: Emit) -> None:
            head = self.session.chat.transcript.head
            await self.session.send(text, emit)
            refused = any(isinstance(answer, events.Error) for answer in self._answers)
            if refused and len(text) > WORTH_KEEPING and head == self.session.chat.transcript.head:
                self.draft = text  # back into the text box
            if mind and text.startswith(("/pin", "/unpin", "/correct", "/forget")):  # keep the list in view
                await self.session.send(f"/mind {mind}", emit)

        return self.watch(work)

    async def watch(self, work: Callable[[Emit], Awaitable[None]]) -> AsyncGenerator[None]:
        """Does the work, and yields whenever the page should be drawn again. Closing this stops it."""
        live, urgent = Live(), asyncio.Event()

        def follow(event: events.Event) -> None:
            if not (isinstance(event, events.Token) and live.text):  # a reply's first word waits for no frame
                urgent.set()
            live.follow(event)
            self._keep(event)

        self._runs.append(live)
        task = asyncio.ensure_future(work(follow))
        self._tasks.add(task)
        try:
            while not task.done():
                # Gradio notices a closed tab only at a yield, so there is one even when nothing has changed.
                woken = asyncio.ensure_future(urgent.wait())
                await asyncio.wait([task, woken], timeout=FRAME_SECONDS, return_when=asyncio.FIRST_COMPLETED)
                woken.cancel()
                urgent.clear()
                yield
            if not task.cancelled():
                task.result()
        finally:
            self._runs.remove(live)
            self._tasks.remove(task)
            task.cancel()
        yield

    def close(self) -> None:
        """The tab has gone: nothing it started goes on."""
        for task in self._tasks:
            task.cancel()
        self.session.conversation.stand_down()

    def _keep(self, event: events.Event) -> None:
        self.moment += isinstance(event, events.Started | events.Message | events.Ready)
        if isinstance(event, ANSWERS):
            self._answers.append(event)
        if isinstance(event, events.Notice):
            print(event.message, flush=True)
        elif isinstance(event, events.Draft):
            self.draft = event.text

    @property
    def _live(self) -> Live:
        return next((live for live in reversed(self._runs) if live.status), Live())

    def status(self) -> str:
        return html("status", live=self._live)

    def bubbles(self) -> list[dict[str, str]]:
        chat, live = self.session.chat, self._live
        branch = chat.transcript.path(live.turn.after) if live.turn else chat.transcript.branch
        hidden = max(0, len(branch) - self._shown) // STEP * STEP
        lines = [line for line in branch[hidden:] if line.status != "skipped"]
        parts = [html("heading", chat=chat, hidden=hidden, earlier=EARLIER), *self._lines(lines)]
        if turn := live.turn:
            writing = events.Message(
                0, turn.speaker, live.text, "complete", turn.kind, turn.whisper, turn.heard_by
            )
            parts.append(html("line", scene=chat.scene, line=writing, thoughts=None))
        for answer in self._answers:
            plot = curves(chat.scene, answer) if isinstance(answer, events.Mind) else None
            parts.append(html("answer", event=answer, curves=plot))
        return [{"role": "assistant", "content": part} for part in parts]

    def _lines(self, lines: list[Line]) -> list[str]:
        chat, before = self.session.chat, self._drawn
        scene = hash(chat.scene)
        takes = {
            line: tuple(t.id for t in chat.transcript.takes(line) if t.status != "skipped") for line in lines
        }
        keys = {line: (line.id, takes[line], line is lines[-1], self.show_thoughts, scene) for line in lines}
        new = [line for line in lines if keys[line] not in before]
        thoughts = chat.transcript.thoughts(new) if new and self.show_thoughts else {}
        self._drawn = {
            keys[line]: before.get(keys[line])
            or html(
                "line",
                scene=chat.scene,
                line=events.Message.of(line),
                takes=takes[line],
                last=line is lines[-1],
                thoughts=thoughts.get(line.id),
            )
            for line in lines
        }
        return list(self._drawn.values())

    def controls_version(self, redraw: bool) -> int:
        """Goes up when the scene has changed behind the controls' backs."""
        chat = self.session.chat
        now = (chat.id, chat.scene, chat.muted)
        self._controls_version += redraw and now != self._controls_show
        self._controls_show = now
        return self._controls_version

    def cast(self) -> str:
        chat, turn = self.session.chat, self._live.turn
        moods = {
            name: "".join(f.mood for f in feelings_over_time(chat.notes, name, 1))
            for name in chat.scene.names
        }
        return html("cast", chat=chat, moods=moods, speaking=turn and turn.speaker)

    def chats(self) -> str:
        found = self.session.studio.archive.find(self.search)[:CHATS_SHOWN]
        return html("chats", chats=found, current=self.session.chat.id, when=_when)


def _when(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment):%d %b %Y, %H:%M}"
