"""When the player is ready for the next line of autoplay."""

import asyncio
import time

from nodes.events import Event, Message, Started, Token
from story.words import WORD

WORDS_A_SECOND = 4.5


class Pace:
    """Goes by the time that a line takes to read. The page has one that listens to its voices instead."""

    def __init__(self) -> None:
        self._appeared = 0.0
        self._read_by = 0.0

    @property
    def busy(self) -> bool:
        return time.monotonic() < self._read_by

    async def ready(self) -> None:
        await asyncio.sleep(self._read_by - time.monotonic())

    def begin(self) -> None:
        """Whoever starts a run has finished reading."""
        self._read_by = 0

    def follow(self, event: Event) -> None:
        """Takes each event of a line as it is shown."""
        match event:
            case Started():
                self._appeared = 0
            case Token():
                self._appeared = self._appeared or time.monotonic()
            case Message(text=text):
                self._read_by = self._appeared + len(WORD.findall(text)) / WORDS_A_SECOND

    def overhear(self, event: Event) -> None:
        """Takes each event of a line that is held back, and may never be shown."""
