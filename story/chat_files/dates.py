"""The many ways in which SillyTavern has written a date."""

import re
import warnings
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache

from dateutil import parser

LATEST = 2**33
_HUMANISED = re.compile(r"(\d+-\d+-\d+) ?@(\d+)h ?(\d+)m ?(\d+)s(?: ?(\d{1,3})ms)?")


@lru_cache(maxsize=64)  # swipes often share their message's
def when(date: str) -> float | None:
    """Unix time; local if no zone is given. Lines keep their order, so a senseless date is just None."""
    date = _HUMANISED.sub(lambda at: f"{at[1]} {at[2]}:{at[3]}:{at[4]}.{int(at[5] or 0):03}", date[:80])
    readers = (
        lambda: float(date) / (1000 if float(date) > LATEST else 1),
        lambda: datetime.fromisoformat(date).timestamp(),
        lambda: datetime.strptime(date, "%B %d, %Y %I:%M%p").timestamp(),  # the commonest; dateutil is slow
        lambda: parser.parse(date).timestamp(),
    )
    for read in readers if date else ():
        with suppress(ValueError, ArithmeticError, OSError), warnings.catch_warnings(action="ignore"):
            return moment if 0 < (moment := read()) < LATEST else None
    return None


def iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
