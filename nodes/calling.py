"""Puts a question to a model, and listens until the model stops or the listener has heard enough."""

import asyncio
import re
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import replace

from engines.base import Report
from nodes.cleaning import REASONING_END, without_reasoning
from nodes.question import Question
from story.provenance import Call

GATHER_SECONDS = 0.01  # a burst of chunks is looked at once
# Hung up on just as it ends a reply, Ollama 0.20 can stop answering until it is restarted.
PARTING_SECONDS = 0.05
STRANGER_SECONDS = 0.3  # the first words of a model that has not yet shown whether it thinks aloud
_MUSING = re.compile(
    r"\s*(okay|alright|hmm|so)?\W*(the user (is|has|wants|asks)|we need to (respond|reply)) ", re.I
)


class Answer:
    def __init__(self, node: str, question: Question) -> None:
        self._question = question
        self._raw = ""
        self.report = Report(question.engine.name)
        self.call = Call(node, question.sections, self.report)

    @property
    def text(self) -> str:
        """What was written, or nothing while that may be reasoning whose opening tag the server left out."""
        engine = self._question.engine
        if self._question.opening:
            return _joined(self._question.opening, self._raw.lstrip())
        suspect = engine.thinks_aloud or (engine.thinks_aloud is None and _MUSING.match(self._raw))
        unproven = self.report.finish in (None, "length") and not REASONING_END.search(self._raw)
        return "" if suspect and unproven else self._raw

    async def listen(
        self, enough: Callable[[str], bool] = lambda _: False, *, background: bool = False
    ) -> str:
        """Calls `enough` with the text as it grows. True cancels the request, and so does being cancelled."""
        engine, grown = self._question.engine, asyncio.Event()
        request = replace(self._question.request, background=background)

        async def receive() -> None:
            async with aclosing(engine.stream(request, self.report)) as pieces:
                async for piece in pieces:
                    self._raw += piece
                    grown.set()

        receiving = asyncio.create_task(receive())
        receiving.add_done_callback(lambda _: grown.set())
        pause = STRANGER_SECONDS if engine.thinks_aloud is None else 0
        try:
            while True:
                await grown.wait()
                await asyncio.wait([receiving], timeout=pause)
                grown.clear()
                pause = GATHER_SECONDS
                if enough(self.text):
                    await asyncio.wait([receiving], timeout=PARTING_SECONDS)
                    break
                if receiving.done():
                    receiving.result()
                    break
        finally:
            receiving.cancel()
            await asyncio.gather(receiving, return_exceptions=True)
            self.report.prompt_estimate = request.tokens
        self._learn_habits()
        return self.text

    def _learn_habits(self) -> None:
        engine, raw = self._question.engine, self._raw
        closing = REASONING_END.search(raw)
        if closing or without_reasoning(raw) != raw:
            engine.reasons = True
            engine.thinks_aloud = bool(closing) and not raw.lstrip().startswith("<")
        elif self._question.opening:  # it had no chance to reason
            return
        elif raw and self.text and self.report.finish != "length":
            engine.thinks_aloud = False
        elif not self.text and self.report.finish == "length":  # it spent every token out of our sight
            engine.reasons = engine.reasons or self._question.answer_tokens > 1


def _joined(opening: str, written: str) -> str:
    """Some servers send the opening back, and with some chat templates the model starts afresh."""
    if opening.startswith(written):
        return opening
    rest = written.removeprefix(opening).lstrip()
    return f"{opening}{'' if rest[:1] in ',.;:!?' else ' '}{rest}"
