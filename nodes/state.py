"""What the character subgraph is given, and what its nodes hand on."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, TypedDict

from engines.models import Models
from nodes.events import Event
from nodes.foresight import Foresight
from nodes.pace import Pace
from nodes.prompt import Prompt
from story.chat import Chat
from story.line import Line
from story.notes import Note
from story.provenance import Call
from story.recall import Recall

Emit = Callable[[Event], None]


@dataclass(frozen=True)
class Context:
    """Fixed for a run."""

    chat: Chat
    models: Models
    recall: Recall
    foresight: Foresight
    emit: Emit
    summaries_due: dict[str, int] = field(default_factory=dict)  # the steps that each character may take


@dataclass(frozen=True)
class Turn:
    """A line to be written."""

    line: Line  # its speaker, place and witnesses; its text is still empty
    reason: str = ""
    continues: Line | None = None
    hint: str = ""
    pace: Pace | None = None  # the line is written at once, but appears only when this is ready
    rehearsal: Line | None = None  # a guess at the player's line: think about it, but do not speak


@dataclass
class Take:
    """The reply so far. It stands outside the graph's updates so that it survives an error or Stop."""

    text: str = ""
    skipped: bool = False
    whisper_to: str | None = None
    thoughts: dict[str, str] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)


class MindInput(TypedDict):
    turn: Turn
    take: Take


class MindState(MindInput, total=False):
    prompt: Prompt
    minds: list[str]  # those that think in this turn
    early: bool  # `imagine` began before the last line was said
    thoughts: Annotated[dict[str, str], operator.or_]
    calls: Annotated[list[Call], operator.add]
    mood: str
    attitudes: dict[str, str]
    aim: str
    facts: list[str]  # what `rational` pointed to, word for word
    answer: str  # a fact that `rational` is willing to tell, or a cover story, in the first person
    unfounded: bool  # the card or the story has an answer, and this is not it
