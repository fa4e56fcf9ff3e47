"""How quickly the page's library opens and searches, with 1,000 characters that have portraits."""

import io
import os
import random
import sys
import time
from statistics import median

from PIL import Image

from benchmarks.common import scratch_home, table
from settings.home import home
from settings.library import Library
from tests.programs import browser, web_app
from tests.server import ModelServer

SHOWN = """([name, pictures]) => {
  const cards = [...document.querySelectorAll("#library[open] .card")];
  const seen = cards.filter((card) => card.getBoundingClientRect().bottom < innerHeight);
  return cards[0]?.textContent.includes(name) && seen.every((card) => !pictures || card.querySelector("img")?.naturalWidth);
}"""  # noqa: E501


def stock(count):
    """Each has a 400 by 600 PNG, the usual size of a card, and 3 kB of text."""
    library, chance = Library(home()), random.Random(1)
    for number in range(count):
        file = io.BytesIO()
        noise = Image.frombytes("RGB", (40, 60), chance.randbytes(40 * 60 * 3))
        noise.resize((400, 600)).save(file, "png", compress_level=1)
        card = {"name": f"Ada {number:04}", "background": "She keeps bees on the roof. " * 107}
        library.characters.save(card | {"portrait": library.keep_picture(file.getvalue())})


def timed(page, act, name):
    """Milliseconds until the list shows, and until every portrait in view does."""
    started, times = time.perf_counter(), []
    act()
    for pictures in (False, True):
        page.wait_for_function(SHOWN, arg=[name, pictures])
        times.append(round(1000 * (time.perf_counter() - started)))
    return times


def main(count=1000):
    scratch_home()
    stock(count)
    os.environ.update(OPENAI_BASE_URL=f"{ModelServer().url}/v1", GREENROOM_MODEL="openai:mock")
    with web_app() as (url, _), browser() as chromium:
        page = chromium.new_page(viewport={"width": 1400, "height": 900})
        page.goto(url)
        page.locator("#library-drop").wait_for(state="attached")
        page.wait_for_timeout(3000)  # the page's own start-up
        opener, search = page.get_by_role("button", name="Library", exact=True), page.locator("[data-first]")
        rows = [("First opening", *timed(page, opener.click, "Ada 0000"))]
        page.keyboard.press("Escape")
        rows.append(("Opening again", *timed(page, opener.click, "Ada 0000")))
        numbers = [f"{number:04}" for number in range(count - 9, count)]
        searches = [timed(page, lambda text=text: search.fill(text), text) for text in numbers]
        rows.append(("Search, median of 9", *map(median, zip(*searches, strict=True))))
    table((f"{count:,} characters", "List, ms", "With portraits, ms"), rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
