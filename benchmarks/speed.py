"""The time to the first word, beside three baselines on the same server.

`seed` makes four calls with unrelated prefixes and streams nothing; `swap` makes one, with the speaker's
card first; `joined` makes one on a prefix that holds every card.
"""

import argparse
import asyncio
import os
import sys
import time
from contextlib import aclosing
from dataclasses import dataclass
from itertools import product
from statistics import median

from benchmarks.common import scratch_home, table
from benchmarks.workload import NAMES, PLAYER, PREMISE, Writer
from engines.base import Engine, Report, Request
from engines.tokens import estimate
from graph.session import Session
from graph.studio import Studio

CAST_SIZE = 3
PAUSE_SECONDS = 25  # to read 36 words and type 15; cut short once the server has nothing left to do
BASELINES = ("seed", "swap", "joined")


@dataclass(frozen=True)
class Case:
    mind: str = "full"
    pause: bool = True
    draft: bool = False
    wrong: bool = False
    whispers: int = 0


CASES = {
    "pause": Case(),
    "draft": Case(draft=True),
    "whispers": Case(whispers=3),
    "no-pause": Case(pause=False),
    "wrong-guess": Case(wrong=True),
    "quick": Case(mind="quick"),
}


class Meter:
    """Counts every call to the server, wasted ones too."""

    def __init__(self):
        self.read = self.written = self.open_calls = 0
        self._last_prompt = ""
        stream = Engine.stream

        async def metered(engine, request, report):
            self.open_calls += 1
            try:
                async with aclosing(stream(engine, request, report)) as pieces:
                    async for piece in pieces:
                        yield piece
            finally:
                self.open_calls -= 1
                self._count(request, report)

        Engine.stream = metered

    def _count(self, request, report):
        if not report.seconds:  # cancelled while still in our own queue
            return
        prompt = "".join(message["content"] for message in request.messages)
        if report.cached_tokens is not None:
            self.read += report.prompt_tokens - report.cached_tokens
        else:  # Ollama does not say; its one slot reads whatever differs from the last prompt
            shared = len(os.path.commonprefix([prompt, self._last_prompt]))  # noqa: RUF071
            self.read += round((report.prompt_tokens or estimate(prompt)) * (1 - shared / len(prompt)))
        self.written += report.output_tokens
        self._last_prompt = prompt

    async def pause(self):
        started = busy = time.monotonic()
        while (now := time.monotonic()) - busy < 0.8 and now - started < PAUSE_SECONDS:
            busy = now if self.open_calls else busy
            await asyncio.sleep(0.05)


async def baseline_turns(layout, engine, writer, lines):
    cards = {card["name"]: f"{card['name']}: {card['background']}" for card in writer.cast(CAST_SIZE)}
    history = [f"{speaker}: {text}" for speaker, text in writer.history(lines, CAST_SIZE)]

    async def call(system, task, tokens):
        messages = [
            {"role": "system", "content": system},
            {"role": "user", "content": "\n".join([*history, task])},
        ]
        request = Request(messages, estimate(str(messages)), tokens)
        arrivals = [(time.perf_counter(), text) async for text in engine.stream(request, Report(engine.name))]
        return arrivals[0][0] if arrivals else time.perf_counter(), "".join(text for _, text in arrivals)

    name = yield
    while True:
        history.append(f"{PLAYER}: {writer.text(15)}")
        started, task = time.perf_counter(), f"Write {name}'s next reply."
        if layout == "seed":
            minds = ("Imagine the scene", "Think rationally", "Respond emotionally")
            thoughts = [
                (await call(f"{mind}. {cards[name]}", f"{mind}, in 100 words.", 130))[1] for mind in minds
            ]
            await call(f"Merge the drafts. {cards[name]}", "\n".join([*thoughts, task]), 50)
            first = time.perf_counter()
        else:
            system = f"{task} {cards[name]}" if layout == "swap" else "\n".join(cards.values())
            first, _ = await call(f"{system}\n{PREMISE}", task, 50)
        history.append(f"{name}: {writer.text(36)}")
        name = yield first - started, time.perf_counter() - started


async def greenroom_turns(case, studio, model, writer, lines, meter):
    cast = [card | {"model": model} for card in writer.cast(CAST_SIZE)]
    scene = {"cast": cast, "premise": PREMISE, "player": {"name": PLAYER}, "mind": case.mind, "words": 40}
    session = Session(studio, studio.create(studio.library.build_scene(scene), afresh=True))

    async def quietly(*commands):
        for command in commands:
            await session.send(command, lambda _: None)

    async def only(name):  # so that the cast speaks in turn, as it does for the baselines
        await quietly(*(f"/{'unmute' if other == name else 'mute'} {other}" for other in NAMES[:CAST_SIZE]))

    await quietly(*(f"/as {PLAYER} to {NAMES[n]}: {writer.text(15)}" for n in range(case.whispers)))
    await quietly(*(f"/as {speaker}: {text}" for speaker, text in writer.history(lines, CAST_SIZE)))
    name = yield
    try:
        while True:
            line, tokens = writer.text(15), []
            await only(NAMES[(NAMES.index(name) + case.wrong) % CAST_SIZE])
            if case.pause:
                await meter.pause()
            if case.draft:
                session.typing(line)
                await meter.pause()
            await only(name)
            started = time.perf_counter()
            await session.send(
                line, lambda e, at=tokens: at.append(time.perf_counter()) if e.event == "token" else None
            )
            # A reply of fixed length takes the model's place, as for the baselines.
            await quietly(f"/edit {writer.text(36)}" if tokens else f"/as {name}: {writer.text(36)}")
            name = yield (tokens[0] - started, tokens[-1] - started) if tokens else None
    finally:
        await studio.delete(session.chat.id)


async def measure(turns, meter, warm_up, count):
    """For each turn: seconds to the first word and to the last, tokens read and written."""
    results = []
    async with aclosing(turns):
        await anext(turns)
        for turn in range(warm_up + 4 * count):  # a small model sometimes gives no reply
            before = meter.read, meter.written
            times = await turns.asend(NAMES[turn % CAST_SIZE])
            if times and turn >= warm_up:
                results.append((*times, meter.read - before[0], meter.written - before[1]))
            if len(results) == count:
                break
    return results


async def main(options):
    scratch_home()
    studio, meter = Studio.own(), Meter()
    engine = await studio.models.ready(options.model, lambda text: print(text, file=sys.stderr))
    warm_up = CAST_SIZE if engine.keeps_many_prefixes else 1
    for lines in options.lines:
        timed = {name: [] for name in options.cases}
        # In rotation, so that a slow spell of the machine does not fall on one case alone.
        for repeat, name in product(range(options.rounds), options.cases):
            writer = Writer(f"{options.seed + repeat} {name} {lines}")
            if name in BASELINES:
                turns = baseline_turns(name, engine, writer, lines)
            else:
                turns = greenroom_turns(CASES[name], studio, options.model, writer, lines, meter)
            timed[name] += await measure(turns, meter, warm_up, options.turns)
            print(name, *(f"{first:.2f}" for first, *_ in timed[name]), file=sys.stderr)
        results = {name: list(map(median, zip(*rows, strict=True))) for name, rows in timed.items()}
        baselines = [name for name in BASELINES if name in results]
        print(f"\n{engine.name}, {lines} lines\n")
        table(
            [
                "Case",
                "First word, s",
                "Last word, s",
                "Read",
                "Written",
                *(f"`{b}` ÷ this" for b in baselines),
            ],
            (
                [name, f"{first:.2f}", f"{last:.2f}", round(read), round(written)]
                + [f"{results[b][0] / first:.2f}" for b in baselines]
                for name, (first, last, read, written) in results.items()
            ),
        )
    await studio.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="such as ollama:llama3.2")
    parser.add_argument("--lines", type=int, nargs="+", default=[6, 70])
    parser.add_argument("--cases", nargs="+", default=[*BASELINES, *CASES], choices=[*BASELINES, *CASES])
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--rounds", type=int, default=1, help="how often all the cases are run")
    parser.add_argument("--seed", type=int, default=1)
    asyncio.run(main(parser.parse_args()))
