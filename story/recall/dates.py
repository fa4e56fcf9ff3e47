"""Which lines belong to a date that a text names, in English."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from functools import cache

import numpy as np

from story.heard import Heard

TOLD_WITHIN = 7  # days; people tell of a thing after it has happened
_NAMES = "January|February|March|April|May|June|July|August|September|October|November|December"
_MONTHS = _NAMES.split("|")  # not from `calendar`, which follows the locale
_DAY = r"(\d\d?)(?:st|nd|rd|th)?\b"
# A month alone may be a name or a verb, so it needs "in" or a number.
_DATE = re.compile(
    rf"\b(?:{_DAY} (?:of )?|in |(?=\w+,? \d))({_NAMES})\b(?: {_DAY})?(?:,? (\d{{4}})\b)?",
    re.IGNORECASE,
)


def dated(query: str, lines: Sequence[Heard]) -> np.ndarray:
    """The lines said on that date or soon after, and, since a story has its own calendar, those naming it."""
    if not (found := _DATE.search(query)):
        return np.zeros(len(lines), bool)
    month, day, year = found[2].capitalize(), int(found[1] or found[3] or 0), int(found[4] or 0)

    def is_meant(then: date) -> bool:
        return _MONTHS[then.month - 1] == month and day in (0, then.day) and year in (0, then.year)

    @cache
    def follows(said: date) -> bool:
        return any(is_meant(said - timedelta(days)) for days in range(TOLD_WITHIN + 1))

    names = re.compile(rf"{month}\b").search
    return np.array([follows(date.fromtimestamp(line.created)) or bool(names(line.text)) for line in lines])
