"""Reads a tab's chat aloud: it cues sentences for the browser, and paces autoplay by what has been heard."""

import asyncio
import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from typing import Any

from engines.base import Progress
from engines.voices.base import Clip, Speech, Voice, VoiceError
from greenroom.live import Live
from greenroom.speech.casting import Part, cast_voices
from greenroom.speech.script import acted, utterances
from nodes import events
from nodes.pace import Pace
from settings.scene import NARRATOR, Scene
from story.line import Kind

MOST_CUES = 300
# A browser that never reports back holds autoplay no longer than this.
GRACE_SECONDS, SECONDS_A_CHARACTER = 20, 0.3


@dataclass
class Cue:
    speaker: str
    text: str
    turn: events.Started | None
    held: bool  # to be synthesised now, but played only once its line has appeared
    clip: asyncio.Future[Clip] | None = None


class Reader(Pace):
    def __init__(self, scene: Callable[[], Scene]) -> None:
        super().__init__()
        self.aloud = False
        self.speech: Speech | None = None  # None: the browser speaks
        self.voices: list[Voice] = []
        self._scene = scene
        self._cues: dict[int, Cue] = {}  # not yet heard
        self._ids = itertools.count(1)
        self._hushes = self._failures = self._cutting_in = 0
        self._dropped = asyncio.Event()
        self._backstage = Live()
        self._turn: events.Started | None = None
        self._cued: int | None = None  # how many of that turn's sentences; None if it is not to be spoken
        self._by_ear = False  # the last line was spoken, and so need not be read

    async def load(self, progress: Progress) -> None:
        if (speech := self.speech) and not self.voices:
            voices = await speech.voices(progress)
            self.voices = voices if self.speech is speech else self.voices
        if (self.aloud or self._cues) and speech is self.speech and not self.voices:
            raise VoiceError(
                "This browser has no voice installed; choose others under Voices, or try another browser."
            )

    def parts(self) -> dict[str, Part]:
        return cast_voices(self._scene(), self.voices)

    def read(self, event: events.Event, live: Live, *, held: bool = False) -> None:
        """Takes an event before `live` has."""
        own = live.turn is not None and live.turn is self._turn
        match event:
            case events.Started() if event is self._turn:  # the curtain has risen
                for cue in self._cues.values():
                    cue.held = False
            case events.Started():
                self._drop(lambda _, cue: cue.held)
                self._turn, self._cued = event, 0 if self.aloud else None
            case events.Token(_, text) if own:
                self._extend(live.text + text, held, finished=False)
            case events.Rewind() if own and self._cued:
                self._drop(lambda _, cue: cue.turn is self._turn)
                self._cued = 0
            case events.Message(status="complete") if own:
                self._extend(live.text, held, finished=True)
                self._by_ear = self._by_ear if held else bool(self._cued)

    def overhear(self, event: events.Event) -> None:
        self.read(event, self._backstage, held=True)
        self._backstage.follow(event)

    def say(self, speaker: str, kind: Kind, text: str) -> None:
        """Out of turn, in place of whatever was being said."""
        self._drop(lambda _, cue: not cue.held)
        for sentence in utterances(text, acted=acted(self._scene(), kind))[:MOST_CUES]:
            self._cues[next(self._ids)] = Cue(speaker, sentence, None, held=False)

    def hush(self) -> None:
        self._hushes += 1
        self._cued, self._by_ear = None, False
        self._drop(lambda *_: True)

    @contextmanager
    def cut_in(self) -> Iterator[None]:
        """Silence at once. It is no cue for the next line of a run that is about to be stopped."""
        self.hush()
        self._cutting_in += 1
        try:
            yield
        finally:
            self._cutting_in -= 1
            self._dropped.set()

    def fail(self) -> None:
        self.aloud = False
        self._failures += 1
        self.hush()

    def heard(self, last: int) -> None:
        self._drop(lambda key, cue: key <= last and not cue.held)

    @property
    def busy(self) -> bool:
        return bool(self._unheard()) or (not self._by_ear and super().busy)

    async def ready(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(GRACE_SECONDS + SECONDS_A_CHARACTER * self._unheard()):
                while self._unheard() or self._cutting_in:
                    self._dropped.clear()
                    await self._dropped.wait()
        if not self._by_ear:
            await super().ready()

    async def clip(self, key: int) -> Clip | None:
        """None if that sentence is not, or is no longer, to be said."""
        cue, parts = self._cues.get(key), self.parts()
        if not (cue and self.speech and parts):
            return None
        voice = parts.get(cue.speaker, parts[NARRATOR]).voice
        cue.clip = cue.clip or asyncio.ensure_future(self.speech.say(cue.text, voice))
        await asyncio.wait([cue.clip])
        return None if cue.clip.cancelled() else cue.clip.result()

    def frame(self) -> dict[str, Any]:
        parts = self.parts() if self._cues else {}
        cues = [
            {"id": key, "speaker": cue.speaker, "text": cue.text, "held": cue.held}
            | asdict(parts.get(cue.speaker, parts[NARRATOR]))
            for key, cue in self._cues.items()
            if parts
        ]
        return {"failures": self._failures, "server": bool(self.speech), "hushes": self._hushes, "cues": cues}

    def _extend(self, text: str, held: bool, *, finished: bool) -> None:
        if (turn := self._turn) and self._cued is not None:
            new = utterances(text, acted=acted(self._scene(), turn.kind), finished=finished)[self._cued :]
            self._cued += len(new)
            for sentence in new[: max(0, MOST_CUES - len(self._cues))]:
                self._cues[next(self._ids)] = Cue(turn.speaker, sentence, turn, held)

    def _unheard(self) -> int:
        return sum(len(cue.text) for cue in self._cues.values() if not cue.held)

    def _drop(self, unwanted: Callable[[int, Cue], bool]) -> None:
        for key in [key for key, cue in self._cues.items() if unwanted(key, cue)]:
            if clip := self._cues.pop(key).clip:
                clip.cancel()
        self._dropped.set()
