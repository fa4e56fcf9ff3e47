"""Repeated phrases in autoplay, with steering and without."""

import argparse
import os
import sys

import greenroom
from benchmarks.common import repeated_share, scratch_home, table


def play(options, steer):
    chat = greenroom.Chat(options.scene, steer=steer, mind=options.mind, words=options.words, afresh=True)
    replies, narrations, failures = [], 0, 0
    while len(replies) < options.turns and failures < options.turns:
        for event in chat.stream(f"/auto {options.turns - len(replies)}"):
            failures += event.event == "error" or (event.event == "message" and event.status == "skipped")
            if event.event == "message" and event.status == "complete":
                print(f"[steer={steer}] {event.speaker}: {event.text!r}", file=sys.stderr, flush=True)
                narrations += event.kind == "narrator"
                replies += [event.text] * (event.kind == "character")
    words = sum(len(text.split()) for text in replies) // len(replies)
    return [
        "on" if steer else "off",
        f"{repeated_share(replies):.1%}",
        len(replies),
        words,
        narrations,
        failures,
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=f"{__doc__} Replies go to standard error: read them.")
    parser.add_argument("model", help="such as ollama:llama3.2")
    parser.add_argument("--scene", default="salt-lantern")
    parser.add_argument("--turns", type=int, default=60)
    parser.add_argument("--mind", default="quick")
    parser.add_argument("--words", type=int, default=40)
    options = parser.parse_args()
    scratch_home()
    os.environ["GREENROOM_MODEL"] = options.model
    rows = [play(options, steer) for steer in (True, False)]
    table(
        ["Steering", "Repeated phrases", "Replies", "Words a reply", "Narrations", "Failed or passed"], rows
    )
