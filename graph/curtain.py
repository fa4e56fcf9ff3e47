"""Lets a line be written while the last is still being read or spoken."""

from nodes.events import Event, Message, Notice, Status
from nodes.pace import Pace
from nodes.state import Emit
from story.chat import Chat


class Curtain:
    """Passes on a line's events, or keeps them back until the player is ready."""

    def __init__(self, chat: Chat, emit: Emit, pace: Pace | None) -> None:
        self._chat = chat
        self._emit = emit
        self._pace = pace or Pace()
        self._held: list[Event] = []
        self._chosen_in = self._circumstances()
        self.down = self._pace.busy

    def emit(self, event: Event) -> None:
        if self.down and not isinstance(event, Notice):
            self._pace.overhear(event)
            if not isinstance(event, Message):  # nothing is saved behind the curtain: it only marks the end
                self._held.append(event)
        else:
            self._pace.follow(event)
            self._emit(event)

    async def rise(self, speaker: str) -> bool:
        """Stays down for good if the cast or the scene has changed meanwhile: the line no longer fits."""
        if self.down:
            self._emit(Status(f"{speaker} is next"))
            await self._pace.ready()
            if self._circumstances() != self._chosen_in:
                return False
            self.down = False
            for event in self._held:
                self.emit(event)
        return True

    def _circumstances(self) -> object:
        return self._chat.scene, self._chat.muted, self._chat.absent, self._chat.transcript.head
