"""The stretch of a chat that is on the page. It slides with the reader, so any length costs the same."""

from itertools import groupby

from greenroom.markup import html
from nodes.events import Message
from story.chat import Chat
from story.line import Line

SHOWN = 30
PAGE = 60  # lines fetched by a scroll to either end
MOST = 150
BUNDLE = 10  # Gradio's work goes by the message, so all but the newest lines travel in bundles


class Window:
    def __init__(self) -> None:
        self.show_thoughts = False
        self._first: int | None = None  # None: near the end
        self._looking_back = False
        self._drawn: dict[object, str] = {}

    def earlier(self, lines: int = PAGE) -> None:
        self._first, self._looking_back = max(0, (self._first or 0) - lines), True

    def later(self) -> None:
        self._first = (self._first or 0) + PAGE

    def start(self) -> None:
        self.earlier(self._first or 0)

    def latest(self) -> None:
        self._first, self._looking_back = None, False

    def messages(self, chat: Chat, branch: list[Line]) -> list[dict[str, str]]:
        newest = max(0, len(branch) - SHOWN) // BUNDLE * BUNDLE
        first = newest if self._first is None else min(self._first, newest)
        if not self._looking_back and newest - first > PAGE:
            first = newest
        self._first, end = first, min(len(branch), first + MOST)
        lines = self._lines(chat, branch, range(first, end))
        loose = len(branch) // BUNDLE * BUNDLE
        bundles = groupby(lines, lambda at: at if at >= loose else at // BUNDLE * BUNDLE)
        parts = [html("heading", chat=chat, hidden=first)]
        parts += ["".join(lines[at] for at in bundle) for _, bundle in bundles]
        if end < len(branch):
            parts.append(html("later", hidden=len(branch) - end))
        return [{"role": "assistant", "content": part} for part in parts]

    def _lines(self, chat: Chat, branch: list[Line], span: range) -> dict[int, str]:
        """By position. Each is drawn once."""
        before, scene = self._drawn, hash(chat.scene)
        last = next((line for line in reversed(branch) if line.status != "skipped"), None)
        lines = {at: branch[at] for at in span if branch[at].status != "skipped"}
        takes = {
            at: tuple(take.id for take in chat.transcript.takes(line) if take.status != "skipped")
            for at, line in lines.items()
        }
        keys = {
            at: (line.id, takes[at], line is last, self.show_thoughts, scene) for at, line in lines.items()
        }
        new = [line for at, line in lines.items() if keys[at] not in before]
        thoughts = chat.transcript.thoughts(new) if new and self.show_thoughts else {}
        self._drawn = {
            keys[at]: before.get(keys[at])
            or html(
                "line",
                scene=chat.scene,
                line=Message.of(line),
                takes=takes[at],
                last=line is last,
                thoughts=thoughts.get(line.id),
            )
            for at, line in lines.items()
        }
        return dict(zip(lines, self._drawn.values(), strict=True))
