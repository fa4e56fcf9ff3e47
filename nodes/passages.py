"""Lines and notes as a model reads them."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

from engines.tokens import clip
from nodes.question import cost
from nodes.wording import defused
from story.line import Line
from story.notes import Note
from story.provenance import Section


@lru_cache(maxsize=4096)
def passage(line: Line) -> str:
    """A line as a model reads it. Its later rows are indented, so that none can pass for someone else's."""
    manner = ""
    if line.whisper:
        manner = f" (whispers to {line.listeners[0]})" if line.listeners else " (whispers back)"
    return defused(f"{line.speaker}{manner}: {line.text}".replace("\n", "\n  "))


def placed(aside: Sequence[Line], history: Sequence[Line]) -> Section:
    """Lines taken out of the transcript, each run of them saying where it stood."""
    if not aside:
        return ()
    moved = {line.id for line in aside}
    after = {line.id: before for before, line in pairwise(history) if before.id not in moved}
    rows = ["Not everyone heard these:"]
    for line in aside:
        if before := after.get(line.id):
            rows.append(f'(after "{clip(passage(before), 20)}…")')
        rows.append(passage(line))
    return tuple(rows)


def section(text: str, heading: str = "") -> Section:
    return (f"{heading}\n{text}".strip(),) if text else ()


def fitting[Item: (Line, Note)](items: Iterable[Item], budget: int) -> list[Item]:
    kept = []
    for item in items:
        size = item.tokens if isinstance(item, Line) else cost(item.text) + 2
        if size <= budget:
            budget -= size
            kept.append(item)
    return kept
