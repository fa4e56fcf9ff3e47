"""Many visitors on one public process, through the page's own routes, against a stand-in model server.

Everything runs on this machine's loopback: the app in one process, the visitors and the model in this one.
"""

import argparse
import asyncio
import json
import os
import random
import re
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import numpy as np
import psutil

from benchmarks.common import scratch_home, table
from tests.conftest import free_port
from tests.programs import GREENROOM, web_app
from tests.server import Seen
from tests.visitor import Visitor

FIRST_TOKEN_SECONDS, TOKENS_A_SECOND = 0.3, 40
THOUGHT_WORDS, REPLY_WORDS = 15, 50
TARGET_MS = 250
WORDS = re.findall(
    r"\w+",
    """the storm has shut harbour and nobody will sail before morning so sit by fire drink this while I think
    about who put out light on north wall where boats came in late with wet ropes and a strange cargo""",
)
MARK = re.compile(r"Guest(\d+)")
NO_LIMITS = ", ".join(
    f"{key} = 1_000_000"
    for key in (
        "replies_a_minute",
        "commands_a_minute",
        "replies_a_day",
        "total_replies_a_day",
        "total_mb_a_day",
    )
)


@dataclass
class Tally:
    added_ms: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    strays: int = 0  # prompts and screens that held another visitor's words


class StandIn:
    """Starts each answer with its visitor's mark, and notes when it kept each visitor waiting."""

    def __init__(self, tally: Tally, *, delays: bool) -> None:
        self.tally, self.delays = tally, delays
        self.waits = defaultdict(list)
        self.random = random.Random(0)

    async def serve(self, reader, writer) -> None:
        with suppress(ConnectionError, asyncio.IncompleteReadError):
            head = (await reader.readuntil(b"\r\n\r\n")).decode().lower()
            writer.write(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n")
            if head.startswith("get"):
                writer.write(b'{"data": [{"id": "stand-in", "max_model_len": 8192}]}')
            else:
                body = await reader.readexactly(int(re.search(r"content-length: (\d+)", head)[1]))
                await self.answer(Seen(json.loads(body), {}), writer)
        writer.close()

    async def answer(self, seen: Seen, writer) -> None:
        started, node = time.perf_counter(), seen.node
        guest, *others = set(MARK.findall(seen.prompt)) or {"0"}
        self.tally.strays += bool(others)
        words = self.random.choices(WORDS, k=REPLY_WORDS if node == "finalize" else THOUGHT_WORDS)
        for count, piece in enumerate([f"Guest{guest}, ", *(f"{word} " for word in words), "then."]):
            if self.delays:
                await asyncio.sleep(
                    started + FIRST_TOKEN_SECONDS + count / TOKENS_A_SECOND - time.perf_counter()
                )
            if not count:
                self.waits[guest].append(wait := [started, 0])
            if not count or node != "finalize":
                wait[1] = time.perf_counter()
            writer.write(_chunk({"delta": {"content": piece}}))
            await writer.drain()
        writer.write(_chunk({"delta": {}, "finish_reason": "stop"}) + b"data: [DONE]\n\n")

    def waited(self, guest: int, since: float, until: float) -> float:
        """How much of that time was the model's: its thoughts, and the reply's first token."""
        total = 0.0
        for start, end in sorted(self.waits.pop(str(guest), [])):
            total += max(0, min(end, until) - max(start, since))
            since = max(since, end)
        return total


def _chunk(choice: dict) -> bytes:
    return f"data: {json.dumps({'choices': [choice]})}\n\n".encode()


async def play(guest: int, url: str, model: StandIn, turns: int, pause: float, mind: str) -> None:
    chance, tally = random.Random(guest), model.tally
    try:
        async with Visitor(url).on_the_page() as visitor:
            await visitor.say(f"/set mind = {mind}")
            await asyncio.sleep(chance.uniform(0, pause + 5 * model.delays))  # they do not start as one
            for _ in range(turns):
                name = chance.choice(["Mara", "Osric", "Wren"])
                line = f"{name}, this is Guest{guest}: {' '.join(chance.choices(WORDS, k=12))}?"
                sent, first_word, marks = time.perf_counter(), None, set()
                async for outputs in visitor.updates(visitor.handler("say"), [visitor.chat, line]):
                    shown = json.dumps(outputs)
                    marks.update(MARK.findall(shown))
                    if "role=alert" in shown:
                        raise RuntimeError(re.sub(r"<.*?>", "", outputs[2]))
                    if not first_word and outputs[0]["text"]:
                        first_word = time.perf_counter()
                first_word = first_word or time.perf_counter()  # it came whole, as a saved line
                tally.strays += marks != {str(guest)}
                tally.added_ms.append(1000 * (first_word - sent - model.waited(guest, sent, first_word)))
                await asyncio.sleep(chance.uniform(0.5, 1.5) * pause)
    except Exception as error:  # whatever it is, it counts
        tally.errors.append(repr(error))


@contextmanager
def public_app(port: int, visitors: int):
    scratch_home()
    for name in ("GREENROOM_CONTEXT", "GREENROOM_DATABASE_URL", "GREENROOM_PASSWORD"):
        os.environ.pop(name, None)
    os.environ.update(
        GREENROOM_MODEL="openai:stand-in",
        OPENAI_BASE_URL=f"http://127.0.0.1:{port}/v1",
        OPENAI_API_KEY="none",
        GREENROOM_HOSTING=f"{NO_LIMITS}, slots = {visitors}, visitors = {max(500, visitors)}",
    )
    with web_app([*GREENROOM, "serve", "--public", "--port", str(free_port())]) as (url, app):
        yield url, psutil.Process(app.pid)


async def crowd(visitors: int, turns: int, pause: float, mind: str, *, delays: bool = True):
    """Returns the tally, the app's CPU seconds, and its memory in MB after each count of turns."""
    model, port = StandIn(Tally(), delays=delays), free_port()
    async with await asyncio.start_server(model.serve, "127.0.0.1", port, backlog=2048):
        with public_app(port, visitors) as (url, app):
            await play(0, url, model, 1, 0, mind)  # the first reply imports the model's client
            model.tally.added_ms.clear()
            before, memory, players = sum(app.cpu_times()[:2]), {}, []
            for guest in range(1, visitors + 1):
                players.append(asyncio.create_task(play(guest, url, model, turns, pause, mind)))
                await asyncio.sleep(0.2)
            while players:
                _, players = await asyncio.wait(players, timeout=0.5)
                memory[len(model.tally.added_ms)] = app.memory_info().rss / 1e6
            return model.tally, sum(app.cpu_times()[:2]) - before, memory


def latency(options: argparse.Namespace) -> None:
    rows, verdict = [], "It did not break."
    for visitors in options.visitors:
        tally, cpu, memory = asyncio.run(crowd(visitors, options.turns, options.pause, options.mind))
        median, high = np.percentile(tally.added_ms or [np.nan], [50, 95])
        turns = len(tally.added_ms)
        figures = (median, high, 1000 * cpu / max(turns, 1), max(memory.values()))
        rows.append([visitors, turns, len(tally.errors), tally.strays, *(f"{n:.0f}" for n in figures)])
        if tally.errors or tally.strays or not high < TARGET_MS:
            verdict = " ".join([f"It breaks at {visitors} visitors.", *tally.errors[:3]])
            break
    added = ["Added, median ms", "Added, 95th percentile"]
    table(["Visitors", "Turns", "Errors", "Strays", *added, "CPU ms a turn", "Peak MB"], rows)
    print(f"\n{verdict}")


def memory_over(turns: int, visitors: int, mind: str) -> None:
    tally, cpu, memory = asyncio.run(crowd(visitors, turns // visitors, 0, mind, delays=False))
    tenths = [min(memory, key=lambda done: abs(done - turns * tenth / 10)) for tenth in range(1, 11)]
    table(["Turns", *map(str, tenths)], [["MB", *(f"{memory[done]:.0f}" for done in tenths)]])
    print(f"\n{len(tally.errors)} errors, {tally.strays} strays, {cpu:.0f} s of CPU.", *tally.errors[:3])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--visitors", type=int, nargs="+", default=[100, 150, 200, 300], help="until it breaks"
    )
    parser.add_argument("--turns", type=int, default=10, help="for each visitor")
    parser.add_argument(
        "--pause", type=float, default=15, help="mean seconds to read a reply and type a line"
    )
    parser.add_argument("--mind", choices=["full", "quick"], default="full")
    parser.add_argument(
        "--memory", type=int, metavar="TURNS", help="instead, that many turns with no waiting"
    )
    options = parser.parse_args()
    if options.memory:
        memory_over(options.memory, options.visitors[0], options.mind)
    else:
        latency(options)


if __name__ == "__main__":
    main()
