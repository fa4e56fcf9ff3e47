"""How long a large library and a long chat take to import, search and edit. No model is needed.

python -m benchmarks.importing [--cards 500] [--lines 10000]
"""

import argparse
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from PIL import Image

from benchmarks.common import scratch_home, table
from settings.exchange import png
from settings.home import home
from settings.library import Library
from story.archive import Archive
from story.database import open_database
from tests.exchange import card, jsonl, said

WORDS = [
    "the",
    "harbour",
    "light",
    "fog",
    "she",
    "owes",
    "him",
    "a",
    "letter",
    "and",
    "never",
    "sleeps",
    "before",
    "dawn",
    "{{char}}",
    "{{user}}",
]


def prose(chance: random.Random, words: int) -> str:
    return "\n".join(" ".join(chance.choices(WORDS, k=25)) + "." for _ in range(words // 25))


def write_cards(folder: Path, count: int) -> None:
    """Each has its own 400 by 600 picture of noise, 1,200 words of card and five entries of lore."""
    chance = random.Random(0)
    folder.mkdir()
    for number in range(count):
        Image.frombytes("RGB", (400, 600), chance.randbytes(720_000)).save(
            path := folder / f"{number}.png", compress_level=0
        )
        lore = [{"keys": chance.sample(WORDS, 3), "content": prose(chance, 100)} for _ in range(5)]
        texts = {key: prose(chance, 400) for key in ("description", "first_mes", "mes_example")}
        made = card(f"Card {number}", **texts, character_book={"entries": lore})
        path.write_bytes(png.with_cards(path.read_bytes(), {"chara": made, "ccv3": made}))


def write_chat(path: Path, count: int) -> None:
    """Lines of 50 words. Each of the character's has a second swipe."""
    chance = random.Random(0)
    texts = [prose(chance, 50) for _ in range(count)]
    messages = (
        said("Kit", text) if number % 2 else said("Ada", text, swipes=[text, text[::-1]], swipe_id=0)
        for number, text in enumerate(texts)
    )
    path.write_bytes(jsonl(*messages))


def timed(label: str, work: Callable[[], object]) -> tuple[str, str, str]:
    wall, processor = time.perf_counter(), sum(os.times()[:4])
    work()
    return label, f"{time.perf_counter() - wall:.2f}", f"{sum(os.times()[:4]) - processor:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cards", type=int, default=500)
    parser.add_argument("--lines", type=int, default=10_000)
    options = parser.parse_args()
    scratch_home()
    write_cards(cards := home() / "cards", options.cards)
    write_chat(chat_file := home() / "chat.jsonl", options.lines)
    archive, shelf = Archive(open_database(home()), home()), Library(home()).characters

    def command(path: Path) -> Callable[[], object]:
        arguments = [sys.executable, "-m", "greenroom", "import", path]
        return lambda: subprocess.run(arguments, check=True, capture_output=True)

    rows = [
        timed(f"`greenroom import` of {options.cards:,} PNG cards", command(cards)),
        timed("The same again", command(cards)),
        timed("First search of the library", lambda: shelf.find("card 7")),
        timed("Later search", lambda: shelf.find("card 8")),
        timed(f"`greenroom import` of a chat of {options.lines:,} lines", command(chat_file)),
    ]
    transcript = archive.open(archive.find()[0].id).transcript
    if (len(shelf.find("card")), len(transcript.branch)) != (options.cards, options.lines):
        sys.exit("Not everything was imported.")
    rows.append(
        timed(
            "`/edit` half-way up it", lambda: transcript.revise(transcript.branch[options.lines // 2], "New.")
        )
    )
    table(["Task", "Seconds", "Processor seconds"], rows)


if __name__ == "__main__":
    main()
