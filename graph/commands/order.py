"""What a command is given, and the ways to read its argument."""

import re
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass

from graph.conversation import Conversation
from graph.studio import Studio
from nodes.events import Message
from nodes.pace import Pace
from nodes.state import Emit, Turn
from settings.errors import GreenroomError
from story.chat import Chat
from story.line import Line


@dataclass
class Order:
    """One command being carried out. It checks its argument first, so that a mistake changes nothing."""

    studio: Studio
    conversation: Conversation
    emit: Emit
    pace: Pace | None

    @property
    def chat(self) -> Chat:
        return self.conversation.chat

    async def take_floor(self) -> None:
        await self.conversation.take_floor()

    async def play(self, plan: Iterable[Turn]) -> None:
        await self.conversation.play(self.studio.rationed(plan), self.emit)

    def save(self, line: Line) -> None:
        self.emit(Message.of(self.chat.transcript.add(line)))

    def present(self, name: str) -> str:
        """The full name of a character who is in the room."""
        name = self.chat.scene.member(name).name
        if name in self.chat.absent:
            raise GreenroomError(f"{name} is not here; /enter {name} brings them in.")
        return name

    def name_and_text(self, argument: str, usage: str) -> tuple[str, str]:
        """Splits `NAME: TEXT`. A name may hold a colon, as a model's does."""
        colons = [colon.start() for colon in re.finditer("[:：]", argument[:130])]
        named = colons[:1]
        for colon in colons:
            with suppress(GreenroomError):
                self.chat.scene.member(argument[:colon])
                named.append(colon)
        if not named or not argument[named[-1] + 1 :].strip():
            raise GreenroomError(f"Write it as {COMMANDS[usage].usage}.")
        return argument[: named[-1]].strip(), argument[named[-1] + 1 :].strip()

    def line(self, line_id: int | None) -> Line:
        """A line of the current branch; the last that can be seen, if none is named."""
        branch = self.chat.transcript.branch
        if line_id is None:
            if last := next((line for line in reversed(branch) if line.status != "skipped"), None):
                return last
            raise GreenroomError("Nothing has been said yet.")
        if (line := self.chat.transcript.line(line_id)) not in branch:
            raise GreenroomError(f"Line #{line_id} is on another branch; /take #{line_id} goes there.")
        return line


def split_id(argument: str) -> tuple[int | None, str]:
    """Splits off a leading `#ID`."""
    found = re.match(r"#(\d{1,12})(?:\s+|$)", argument)
    return (int(found[1]), argument[found.end() :]) if found else (None, argument)


def only_id(argument: str) -> int | None:
    if argument and not re.fullmatch(r"#?\d{1,12}", argument):
        raise GreenroomError(f"Give a number such as #12, not '{argument[:30]}'.")
    return int(argument.lstrip("#")) if argument else None


def count(argument: str, default: int, most: int) -> int:
    if argument and not (argument.isdecimal() and len(argument) < 9 and 1 <= int(argument) <= most):
        raise GreenroomError(f"Give a number from 1 to {most}, not '{argument[:30]}'.")
    return int(argument or default)


Run = Callable[[Order, str], Awaitable[None]]


@dataclass(frozen=True)
class Command:
    usage: str
    summary: str
    run: Run


COMMANDS: dict[str, Command] = {}


def command(usage: str, summary: str) -> Callable[[Run], Run]:
    """Registers a command. What its usage shows outside [brackets] is required."""
    name, *parameters = re.sub(r"\[.*?\]", "", usage).split()

    def register(run: Run) -> Run:
        async def checked(order: Order, argument: str) -> None:
            if (parameters and not argument) or (argument and usage == name):
                raise GreenroomError(f"Write it as {usage}.")
            await run(order, argument)

        COMMANDS[name] = Command(usage, summary, checked)
        return run

    return register
