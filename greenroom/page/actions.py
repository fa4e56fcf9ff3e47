"""What the page's scripts can ask of a screen, besides the chat's own commands."""

import asyncio
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, ValidationError, validate_call

from engines.voices import BROWSER, connect
from engines.voices.base import Voice, VoiceError
from greenroom.page.screen import Frames, Screen
from greenroom.speech.recording import record
from nodes import events
from nodes.state import Emit
from settings.errors import GreenroomError

Short = Annotated[str, Field(max_length=300)]
Action = Callable[[Screen, Any, Emit], Awaitable[None]]
_ACTIONS: dict[str, Action] = {}


def act(screen: Screen, name: object, value: object) -> Frames:
    if name == "send" and isinstance(value, str):
        return screen.send(value)

    async def work(emit: Emit) -> None:
        try:
            await _ACTIONS.get(str(name), _unknown)(screen, value, emit)
        except ValidationError:
            await _unknown(screen, value, emit)

    return screen.watch(work)


def note(screen: Screen, name: object, value: object) -> None:
    """News that needs no redrawing."""
    if name == "typing" and isinstance(value, str):
        screen.session.typing(value)
    elif name == "heard" and isinstance(value, int):
        screen.reader.heard(value)


async def _unknown(screen: Screen, value: object, emit: Emit) -> None:
    raise GreenroomError("The page asked for something that Greenroom does not know; reload it.")


def action(run: Action) -> Action:
    """Registers an action under its name. Its value comes from the browser, and is checked."""
    _ACTIONS[run.__name__] = validate_call(config={"arbitrary_types_allowed": True, "defer_build": True})(run)
    return run


@action
async def warm_up(screen: Screen, _: None, emit: Emit) -> None:
    await screen.session.load_model(emit)


@action
async def resend(screen: Screen, _: None, emit: Emit) -> None:
    screen.resend()


@action
async def slide(screen: Screen, way: Literal["earlier", "later", "start", "latest"], emit: Emit) -> None:
    getattr(screen.window, way)()


@action
async def search(screen: Screen, text: Short, emit: Emit) -> None:
    screen.panels.search = text.strip()


@action
async def scenes(screen: Screen, _: None, emit: Emit) -> None:
    screen.panels.offer_scenes()


@action
async def models(screen: Screen, _: None, emit: Emit) -> None:
    emit(events.Status("Asking the servers for their models"))
    screen.panels.models = await screen.session.studio.models.offered()


@action
async def dismiss(screen: Screen, _: None, emit: Emit) -> None:
    screen.answers = []


class Preferences(BaseModel):
    """The browser keeps these, and tells each new screen."""

    thoughts: bool
    aloud: bool
    sample: bool  # say the last line, so that the player hears what they have chosen
    server: bool | None  # whether to use the speech engine on offer; None leaves it to the settings
    voices: list[tuple[Short, bool]] = Field(max_length=400)  # the browser's own


@action
async def prefer(screen: Screen, wanted: Preferences, emit: Emit) -> None:
    reader, settings = screen.reader, screen.session.studio.models.settings
    screen.window.show_thoughts = wanted.thoughts
    if reader.aloud != wanted.aloud or wanted.sample:
        reader.hush()
    reader.aloud = wanted.aloud
    server = screen.panels.engine and (settings.voices != BROWSER if wanted.server is None else wanted.server)
    try:
        speech = (reader.speech or connect(settings)) if server else None
        if speech is not reader.speech or not speech:
            reader.speech, reader.voices = (
                speech,
                [] if speech else [Voice(*voice) for voice in wanted.voices],
            )
    except VoiceError as error:
        if wanted.aloud:
            await voice_failed(screen, str(error), emit)
    if reader.aloud:
        for line in screen.session.chat.transcript.branch[-1:] if wanted.sample else []:
            reader.say(line.speaker, line.kind, line.text)
        await voices(screen, None, emit)


@action
async def voices(screen: Screen, _: None, emit: Emit) -> None:
    """Gets the voices ready."""
    reader = screen.reader
    try:
        await reader.load(lambda text: emit(events.Status(text)))
    except VoiceError as error:
        await voice_failed(screen, str(error), emit)


@action
async def voice_failed(screen: Screen, why: Short, emit: Emit) -> None:
    screen.reader.fail()
    if (notice := events.Notice(f"The voices are off, and the text goes on. {why}")) not in screen.answers:
        screen.answers.append(notice)


@action
async def listen(screen: Screen, line_id: int, emit: Emit) -> None:
    line = screen.session.chat.transcript.line(line_id)
    screen.reader.say(line.speaker, line.kind, line.text)
    await voices(screen, None, emit)


@action
async def preview(screen: Screen, name: Short, emit: Emit) -> None:
    name = screen.session.chat.scene.member(name).name
    screen.reader.say(name, "narrator", f"I am {name}, and this is how I sound.")
    await voices(screen, None, emit)


@action
async def choose_voice(screen: Screen, choice: tuple[Short, Short], emit: Emit) -> None:
    name, voice = choice
    await screen.session.send(f"/set {name}: voice = {voice}", emit)
    await preview(screen, name, emit)


@dataclass(frozen=True)
class Recorded(events.Event):
    event = "recorded"
    screen: str
    title: str


@action
async def make_recording(screen: Screen, private: bool, emit: Emit) -> None:
    if screen.panels.public or screen.recorder:
        raise GreenroomError("A recording is being made." if screen.recorder else "Visitors cannot record.")
    chat, speech = screen.session.chat, connect(screen.session.studio.models.settings)

    def progress(share: float) -> None:
        screen.progress = share
        emit(events.Status(f"Recording the chat, {share:.0%}"))

    screen.recorder, screen.answers = asyncio.current_task(), []
    try:
        with ExitStack() as unless_finished:
            file = unless_finished.enter_context(tempfile.NamedTemporaryFile(suffix=".wav"))
            await record(speech, chat, file, lambda text: emit(events.Status(text)), progress, private)
            file.flush()
            unless_finished.pop_all()
    except OSError as error:
        raise VoiceError(f"The recording could not be written: {error.strerror}.") from None
    finally:
        screen.recorder = screen.progress = None
    screen.recording = file  # the one before is deleted as it is let go
    screen.answers.append(Recorded(screen.id, chat.title))
