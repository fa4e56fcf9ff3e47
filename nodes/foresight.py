"""Thoughts begun before they are needed. One is used only for exactly the same question."""

import asyncio
from collections.abc import Collection

from nodes.calling import Answer
from nodes.prompt import Question


class Foresight:
    def __init__(self) -> None:
        self._thoughts: dict[Question, asyncio.Task[Answer]] = {}

    def __contains__(self, question: Question) -> bool:
        return question in self._thoughts

    async def answer(self, node: str, question: Question, *, rehearsal: bool) -> Answer:
        """A rehearsal leaves its answer here, even if it is cancelled; a real turn takes it away."""
        thought = self._thoughts.pop(question, None)
        if thought is None or (thought.done() and (thought.cancelled() or thought.exception())):
            thought = asyncio.create_task(_think(node, question))
            thought.add_done_callback(
                lambda task: task.cancelled() or task.exception()
            )  # a guess may fail unseen
        if not rehearsal:
            return await thought
        self._thoughts[question] = thought
        return await asyncio.shield(thought)

    def keep_only(self, questions: Collection[Question] = ()) -> None:
        """Cancels and forgets every other guess."""
        for question in self._thoughts.keys() - set(questions):
            self._thoughts.pop(question).cancel()


async def _think(node: str, question: Question) -> Answer:
    answer = Answer(node, question)
    await answer.listen()
    return answer
