"""Folds the event stream into the state of the reply in progress."""

from dataclasses import dataclass

from nodes import events


@dataclass
class Live:
    turn: events.Started | None = None
    text: str = ""
    status: str = ""

    def follow(self, event: events.Event) -> None:
        match event:
            case events.Started(speaker):
                self.turn, self.text, self.status = event, "", f"{speaker} is thinking"
            case events.Token(_, text):
                self.text += text
            case events.Rewind(_, text):
                self.text = text
            case events.Status(text):
                self.status = text
            case events.Message() | events.Ready():
                self.turn, self.text, self.status = None, "", ""
