"""What every speech engine offers."""

import io
import wave
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import IO

from engines.base import Progress
from settings.errors import GreenroomError

SAMPLE_BYTES = 2


class VoiceError(GreenroomError):
    pass


@dataclass(frozen=True)
class Voice:
    name: str
    automatic: bool = True  # may be given to a character who names none


@dataclass(frozen=True)
class Clip:
    samples: bytes  # mono, 16 bits
    rate: int

    def wav(self) -> bytes:
        file = io.BytesIO()
        with open_wav(file, self.rate) as sound:
            sound.writeframes(self.samples)
        return file.getvalue()


def open_wav(file: IO[bytes], rate: int) -> wave.Wave_write:
    sound = wave.open(file, "wb")  # noqa: SIM115
    sound.setparams((1, SAMPLE_BYTES, rate, 0, "NONE", ""))
    return sound


class Speech(ABC):
    name: str

    @abstractmethod
    async def voices(self, progress: Progress) -> list[Voice]:
        """Gets the engine ready, and lists its voices, the best first."""

    @abstractmethod
    async def say(self, text: str, voice: str) -> Clip: ...
