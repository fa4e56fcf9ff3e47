"""The built-in engine's settings, one change at a time, on the calls that a reply is made of."""

import argparse
import asyncio
from statistics import median

from benchmarks.common import table
from benchmarks.workload import Writer
from engines.base import Report, Request
from engines.builtin.engine import BuiltinEngine

FLASH = {"flash_attention": 1}  # an 8-bit cache needs it, so the other changes are all made on top of it
OTHERS = [{"threads": 1}, {"threads": 4}, {"batch": 64}, {"batch": 512}, {"cache_bits": 8}, {"cache_mib": 0}]
CHANGES = [{}, FLASH, *(FLASH | change for change in OTHERS)]


async def call(engine, text, tokens=1):
    report = Report(engine.name)
    async for _ in engine.stream(Request([{"role": "user", "content": text}], len(text), tokens), report):
        pass
    return report


async def measure(model, change, words):
    engine, writer = BuiltinEngine(model, None), Writer("engine")
    engine.tuning = change
    try:
        await engine.prepare(lambda _: None)
        history = writer.text(words)
        cold = await call(engine, history)
        thoughts = [
            await call(engine, f"{history} {writer.text(35)} Tell a long story.", 20) for _ in range(7)
        ]
        await call(engine, f"Somebody else. {writer.text(50)}")
        back = await call(engine, f"{history} {writer.text(35)}")
        return [
            f"{seconds:.2f}" for seconds in (cold.seconds, median(t.seconds for t in thoughts), back.seconds)
        ]
    finally:
        engine.close()


async def main(options):
    rows = [
        [", ".join(f"{key} {value}" for key, value in change.items()) or "As shipped"]
        + await measure(options.model.removeprefix("local:"), change, options.words)
        for change in CHANGES
    ]
    table(["Seconds", "A new history", "A thought", "Back from another speaker"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="such as local:HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--words", type=int, default=1200, help="in the history")
    asyncio.run(main(parser.parse_args()))
