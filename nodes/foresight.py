"""Thoughts begun before they are needed. One is used only for exactly the same question."""

import asyncio

from nodes.calling import Answer
from nodes.question import Question


class Foresight:
    def __init__(self) -> None:
        self._guesses: dict[str, tuple[Question, asyncio.Task[Answer]]] = {}  # by mind

    def __bool__(self) -> bool:
        return bool(self._guesses)

    def __contains__(self, question: Question) -> bool:
        return any(asked == question for asked, _ in self._guesses.values())

    async def answer(self, mind: str, question: Question, *, rehearsal: bool) -> Answer:
        """A rehearsal leaves its answer here, even if it is cancelled; a real turn takes it away."""
        asked, thought = self._guesses.pop(mind, (None, None))
        if thought and asked != question:
            thought.cancel()
        if not thought or asked != question or (thought.done() and _failed(thought)):
            thought = asyncio.create_task(_think(mind, question))
            thought.add_done_callback(_failed)  # a guess may fail unseen
        if not rehearsal:
            return await thought
        self._guesses[mind] = question, thought
        return await asyncio.shield(thought)

    def forget(self) -> None:
        """Cancels every guess."""
        while self._guesses:
            _, (_, thought) = self._guesses.popitem()
            thought.cancel()


def _failed(thought: asyncio.Task[Answer]) -> bool:
    return thought.cancelled() or thought.exception() is not None


async def _think(mind: str, question: Question) -> Answer:
    answer = Answer(mind, question)
    await answer.listen()
    return answer
