"""A prompt with its task, and the request that it makes."""

from dataclasses import dataclass, replace
from functools import lru_cache

from engines.base import Engine, Request
from engines.tokens import estimate
from story.provenance import TURN, Section, messages

TEMPLATE_TOKENS, TURN_TOKENS = 24, 6  # the chat template's own, for two messages and for each further one
SOBER_TEMPERATURE = 0.3
REASONING_SHARE = 0.25
NO_ECHO, SHORT_ECHO, FACT_ECHO = 2, 8, 16  # tokens that an answer may repeat from its prompt

cost = lru_cache(maxsize=4096)(estimate)


@dataclass(frozen=True)
class Question:
    engine: Engine
    sections: tuple[Section, ...]
    answer_tokens: int
    temperature: float = 0.7
    longest_echo: int | None = None
    favoured: tuple[str, ...] = ()
    opening: str = ""  # of the answer, written by us

    def sober(self) -> Question:
        """For a question with a right answer."""
        return replace(self, temperature=min(self.temperature, SOBER_TEMPERATURE))

    def begun_with(self, opening: str) -> Question:
        """Has the model go on from `opening` as from its own words."""
        return (
            replace(self, sections=(*self.sections, TURN, (opening,)), opening=opening) if opening else self
        )

    @property
    def request(self) -> Request:
        tokens = TEMPLATE_TOKENS + sum(cost(text) + 1 for section in self.sections for text in section)
        tokens += TURN_TOKENS * self.sections.count(TURN)
        spare = self.engine.room - tokens
        wanted = self.answer_tokens + self.engine.reasons * int(self.engine.room * REASONING_SHARE)
        most = max(1, min(wanted, spare))
        return Request(
            messages(self.sections),
            tokens,
            most,
            self.temperature,
            longest_echo=self.longest_echo,
            favoured=self.favoured,
        )
