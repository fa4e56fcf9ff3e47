"""The silence between speakers in autoplay, as the browser plays it, with stand-in engines."""

import os
import sys
from itertools import pairwise
from statistics import median

from benchmarks.common import scratch_home, table
from benchmarks.workload import Writer
from settings.home import home
from tests.programs import browser, web_app
from tests.server import ModelServer, Reply
from tests.speech_server import SpeechServer

WORDS, SECONDS_A_WORD = 20, 0.35
ENGINES = (0.1, 0.4)  # the share of a line's length that writing it takes, and synthesising it too
LISTEN = """
window.sounds = [];
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function () {
  const began = performance.now();
  sounds.push({ began, ended: began + 1000 * this.buffer.duration });
  start.call(this);
};
"""


def silences(chromium, share, turns):
    """In milliseconds, from the end of one speaker's last sentence to the start of the next one's first."""
    scratch_home()
    model, speech, writer = ModelServer(), SpeechServer(SECONDS_A_WORD, share), Writer("silence")

    def answer(seen):
        words = writer.text(WORDS).split()[:WORDS] if seen.node == "finalize" else ["A", "thought."]
        return Reply([f"{word} " for word in words], delay=share * SECONDS_A_WORD)

    model.answer = answer
    os.environ.update(GREENROOM_MODEL="openai:mock", OPENAI_BASE_URL=f"{model.url}/v1", OLLAMA_HOST=model.url)
    (home() / "settings.toml").write_text(speech.settings)
    with web_app() as (url, _), chromium.new_page() as page:
        page.set_default_timeout(600_000)
        page.add_init_script(LISTEN)
        page.goto(url)
        page.wait_for_selector(".line")
        page.get_by_role("switch").check()  # it says the opening line, and autoplay waits for that too
        page.wait_for_function("sounds.length")
        page.locator("#say textarea").fill(f"/auto {turns}")
        page.keyboard.press("Enter")
        page.wait_for_selector("body:not([data-busy]) .answer", state="attached")
        sounds = page.evaluate("sounds")
    assert len(sounds) == len(speech.said)
    spoken = [(voice, sound) for (voice, _), sound in zip(speech.said, sounds, strict=True)]
    return [
        after["began"] - before["ended"] for (one, before), (other, after) in pairwise(spoken) if one != other
    ]


def main(turns="12"):
    with browser() as chromium:
        found = {share: silences(chromium, share, turns) for share in ENGINES}
    table(
        ["Each engine's time, as a share of the speech's", "Changes of speaker", "Median, ms", "Longest, ms"],
        ([share, len(gaps), round(median(gaps)), round(max(gaps))] for share, gaps in found.items()),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
