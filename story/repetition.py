"""Notices when a chat repeats itself or goes in circles."""

from collections.abc import Sequence
from functools import lru_cache

from story.line import Line
from story.words import WORD, keywords

PHRASE_WORDS = 4
LOOK_BACK = 30
PUNCTUATION = ".,!?;:*\"'“”()…-—。，！？"


@lru_cache(maxsize=512)
def phrases(text: str) -> frozenset[tuple[str, ...]]:
    words = [word.strip(PUNCTUATION) for word in WORD.findall(text.casefold())]
    return frozenset(zip(*(words[start:] for start in range(PHRASE_WORDS)), strict=False))


def _topics(text: str) -> frozenset[str]:
    return frozenset(keywords(text, most=100))


def repeating(lines: Sequence[Line]) -> bool:
    """Whether the last few replies reuse earlier phrases."""
    return _reused([phrases(text) for text in _replies(lines)], last=4) > 0.03


def stalled(lines: Sequence[Line]) -> bool:
    """Whether the cast has talked on its own for a while without getting anywhere."""
    if len(lines) < 6 or any(line.kind != "character" for line in lines[-6:]):
        return False
    texts = _replies(lines)
    return (
        _reused([*map(phrases, texts)], last=4) > 0.2 or _reused([*map(_topics, texts[-12:])], last=4) > 0.6
    )


def _replies(lines: Sequence[Line]) -> list[str]:
    return [line.text for line in lines[-LOOK_BACK:] if line.kind == "character"]


def _reused(parts: Sequence[frozenset[object]], last: int) -> float:
    """The share of what the `last` replies hold that an earlier one held too."""
    seen: set[object] = set().union(*parts[:-last])
    again = 0
    for part in parts[-last:]:
        again += len(part & seen)
        seen |= part
    return again / max(1, sum(map(len, parts[-last:])))
