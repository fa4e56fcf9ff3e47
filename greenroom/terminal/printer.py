"""Prints finished lines and answers, and holds the reply that is still being written."""

import re

from rich.color import Color, ColorParseError
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from graph.session import Session
from greenroom.live import Live
from greenroom.looks import PLAIN, audience, call_summary, colour, feelings_summary
from nodes import events

RECENT_LINES = 10
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # a model must not be able to drive the terminal


class Printer:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.console = Console(highlight=False)
        self.live = Live()

    def open(self) -> None:
        chat = self._session.chat
        self.console.rule(_plain(chat.title, "bold"))
        self.say(
            f"{chat.scene.premise}\nWith {', '.join(chat.scene.names)}. /help lists the commands.\n".lstrip(),
            "dim",
        )
        for line in chat.transcript.branch[-RECENT_LINES:]:
            self.show(events.Message.of(line))

    def close(self) -> None:
        self.say(f"To go on later: greenroom chat --resume {self._session.chat.id}", "dim")

    def show(self, event: events.Event) -> None:
        self.live.follow(event)
        match event:
            case events.Message(status="complete" | "incomplete"):
                marks = (
                    audience(self._session.chat.scene, event),
                    "Incomplete" * (event.status == "incomplete"),
                )
                self.console.print(
                    *self.bubble(
                        event.speaker, event.text, " · ".join(filter(None, (f"#{event.id}", *marks)))
                    )
                )
                self.console.print()
            case events.Error(message):
                self.say(message + "\n", "red")
            case events.Notice(message):
                self.say(message + "\n", "yellow")
            case _ if text := _described(event):
                self.say(text + "\n", "dim" if isinstance(event, events.Done) else "")

    def bubble(self, speaker: str, text: str, marks: str) -> tuple[Text, Padding]:
        shade = colour(self._session.chat.scene, speaker)
        try:
            Color.parse(shade)
        except ColorParseError:  # CSS knows more names than terminals do
            shade = PLAIN
        body = _plain(text)
        body.highlight_regex(r"\*[^*\n]+\*", "italic dim")
        return _plain(speaker, f"bold {shade}") + _plain(f"  {marks}", "not bold dim default"), Padding(
            body, (0, 0, 0, 2), expand=False
        )

    def say(self, text: str, style: str) -> None:
        self.console.print(_plain(text, style))


def _plain(text: str, style: str = "") -> Text:
    return Text(_CONTROL.sub("", text), style)


def _described(event: events.Event) -> str:
    match event:
        case events.Info(text) | events.Done(text) | events.Draft(text):
            return text
        case events.Next(speaker, reason):
            return f"Next: {speaker}, who {reason}."
        case events.Recalled(ids, lines):
            return (
                "\n".join(f"#{i} {line}" for i, line in zip(ids, lines, strict=True))
                or "Nothing comes to mind."
            )
        case events.Mind(speaker, feelings, notes):
            rows = (f"#{note.id} {note.kind}{', pinned' * note.pinned}: {note.text}" for note in notes)
            return "\n".join([f"{speaker}. {feelings_summary(feelings)}", *rows])
        case events.Inspection(_, thoughts, calls):
            parts = [f"{mind}: {thought}" for mind, thought in thoughts.items()]
            for call in calls:
                parts += [
                    f"── {call_summary(call)}",
                    *(f"[{m['role']}]\n{m['content']}" for m in call["prompt"]),
                ]
            return "\n\n".join(parts)
    return ""
