"""Everything that happens in a chat, as the one stream that the page, the terminal and the API render."""

from dataclasses import asdict, dataclass
from typing import Any, ClassVar

from story.chat import is_hidden
from story.line import Kind, Line
from story.line import Status as LineStatus
from story.notes import Note


@dataclass(frozen=True)
class Event:
    event: ClassVar[str]

    def to_json(self) -> dict[str, Any]:
        return {"event": self.event, **asdict(self)}


@dataclass(frozen=True)
class Ready(Event):
    """A command has finished, and `chat` is the open chat."""

    event = "ready"
    chat: str


@dataclass(frozen=True)
class Started(Event):
    """A speaker has been chosen, and will speak after the line `after`."""

    event = "started"
    speaker: str
    reason: str
    after: int | None
    kind: Kind
    whisper: bool
    heard_by: list[str]


@dataclass(frozen=True)
class Status(Event):
    """What the wait is for."""

    event = "status"
    text: str


@dataclass(frozen=True)
class Token(Event):
    """A piece of a reply, already cleaned."""

    event = "token"
    speaker: str
    text: str


@dataclass(frozen=True)
class Rewind(Event):
    """Replaces the tokens so far, on the rare occasion that later ones show they do not belong."""

    event = "rewind"
    speaker: str
    text: str


@dataclass(frozen=True)
class Message(Event):
    """A saved line."""

    event = "message"
    id: int
    speaker: str
    text: str
    status: LineStatus
    kind: Kind
    whisper: bool
    heard_by: list[str]
    hidden: bool = False  # the player sees it, and no model does

    @classmethod
    def of(cls, line: Line) -> Message:
        reach = (line.whisper, line.listeners, is_hidden(line))
        return cls(line.id, line.speaker, line.text, line.status, line.kind, *reach)


@dataclass(frozen=True)
class Next(Event):
    event = "next"
    speaker: str
    reason: str


@dataclass(frozen=True)
class Recalled(Event):
    event = "recall"
    ids: list[int]
    lines: list[str]


@dataclass(frozen=True)
class Draft(Event):
    """A line suggested for the player. It is not saved."""

    event = "draft"
    text: str


@dataclass(frozen=True)
class Inspection(Event):
    """How a line came about."""

    event = "inspect"
    id: int
    thoughts: dict[str, str]
    calls: list[dict[str, Any]]


@dataclass(frozen=True)
class Mind(Event):
    """What a character privately holds. `feelings` runs from oldest to newest."""

    event = "mind"
    speaker: str
    feelings: list[dict[str, Any]]
    notes: list[Note]


@dataclass(frozen=True)
class Info(Event):
    """A command's answer, for people to read."""

    event = "info"
    text: str


@dataclass(frozen=True)
class Notice(Event):
    """Something is not as it should be, but nothing has stopped."""

    event = "notice"
    message: str


@dataclass(frozen=True)
class Error(Event):
    event = "error"
    message: str


@dataclass(frozen=True)
class Done(Event):
    """Confirms a change, for those who cannot see it happen."""

    event = "done"
    text: str
