"""What the benchmarks share."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Iterable, Sequence

from story.repetition import phrases


def scratch_home() -> None:
    """Keeps a benchmark's chats out of the user's data folder."""
    os.environ["GREENROOM_HOME"] = folder = tempfile.mkdtemp(prefix="greenroom-benchmark-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)


def repeated_share(texts: Iterable[str]) -> float:
    """The share of four-word phrases that an earlier text already held."""
    seen, again, total = set(), 0, 0
    for text in texts:
        found = phrases(text)
        again, total = again + len(found & seen), total + len(found)
        seen |= found
    return again / max(total, 1)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
