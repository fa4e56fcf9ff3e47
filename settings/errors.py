"""The error that users see."""

from collections.abc import Iterable
from difflib import get_close_matches


class GreenroomError(Exception):
    """Something the user can put right. The message names the cause and the fix, and is shown as it is."""


def nearest(word: str, known: Iterable[str]) -> str:
    """A hint that names the closest of `known`, to end an error message with."""
    folded = {name.casefold(): name for name in known}
    close = get_close_matches(word.casefold()[:80], folded, n=1, cutoff=0)
    return f" Did you mean {folded[close[0]]}?" if close else ""
