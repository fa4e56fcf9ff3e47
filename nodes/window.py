"""Which of a speaker's lines fit in a prompt, and where."""

from bisect import bisect_left
from collections.abc import Collection, Sequence

from story.line import Line

ASIDE_TOKENS = 30  # for saying when a line was spoken


def window_start(lines: Sequence[Line], budget: int) -> int:
    """The index of the first line to keep.

    A window that slid by one line a turn would make the server read everything again each time. This
    one starts only at fixed marks along the branch, far apart and the same for every character.
    """
    spent = 0
    for index in range(len(lines) - 1, -1, -1):
        spent += lines[index].tokens
        if spent > budget:
            step = 2 ** (budget.bit_length() - 1) * 5 // 8
            mark = (lines[index].offset // step + 1) * step
            return min(bisect_left(lines, mark, key=lambda line: line.offset), len(lines) - 1)
    return 0


def asides(lines: Sequence[Line], room: Collection[str], budget: int) -> list[Line]:
    """The lines that not everybody heard, if they are few enough to be kept out of the shared transcript."""
    everybody = frozenset(room)
    private = [line for line in lines if line.whisper or not everybody <= line.witnesses]
    few = len(private) * ASIDE_TOKENS <= budget and sum(line.tokens for line in private) <= 3 * budget
    return private if few else []
