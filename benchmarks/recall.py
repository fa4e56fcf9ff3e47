"""Evidence recall and time per query on LoCoMo: python -m benchmarks.recall FILE"""

import argparse
import json
import re
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from itertools import cycle, islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from story.chat_files.dates import when
from story.recall import Recall

WINDOW = 10  # lines that a prompt would still hold


class Line(NamedTuple):
    id: int
    speaker: str
    text: str
    created: float


class Question(NamedTuple):
    text: str
    evidence: set[int]
    category: int


class Result(NamedTuple):
    category: int
    at_3: float
    at_10: float
    milliseconds: float


def read(sample: dict[str, Any]) -> tuple[list[Line], list[Question]]:
    """The turns, each with its session's time, and the questions that are scored."""
    talk = sample["conversation"]
    sessions = sorted(int(found[1]) for key in talk if (found := re.fullmatch(r"session_(\d+)", key)))
    times = {session: when(talk[f"session_{session}_date_time"]) for session in sessions}
    turns = [turn | {"time": times[session]} for session in sessions for turn in talk[f"session_{session}"]]
    ids = {turn["dia_id"]: number for number, turn in enumerate(turns)}
    questions = []
    for qa in sample["qa"]:
        labels = re.findall(r"D\d+:\d+", " ".join(qa["evidence"]))
        evidence = {ids[label] for label in labels if label in ids}
        if evidence and qa["category"] <= 4:
            questions.append(Question(qa["question"], evidence, qa["category"]))
    lines = [Line(number, turn["speaker"], turn["text"], turn["time"]) for number, turn in enumerate(turns)]
    return lines, questions


def follow_ups(lines: Sequence[Line], questions: Sequence[Question]) -> list[tuple[Question, Sequence[Line]]]:
    """Chat lines as queries: an evidence turn that asks nothing should find its question's earlier ones."""
    found = {
        (turn, min(earlier)): (Question(lines[turn].text, earlier, question.category), lines[: turn - WINDOW])
        for question in questions
        for turn in question.evidence
        if "?" not in lines[turn].text and (earlier := {e for e in question.evidence if e < turn - WINDOW})
    }
    return list(found.values())


def ask(recall: Recall, lines: Sequence[Line], question: Question) -> Result:
    start = time.perf_counter()
    ids = recall.search(question.text, lines)
    milliseconds = 1000 * (time.perf_counter() - start)
    at_3, at_10 = (100 * len(question.evidence & set(ids[:k])) / len(question.evidence) for k in (3, 10))
    return Result(question.category, at_3, at_10, milliseconds)


def timing(results: Sequence[Result]) -> str:
    median, slow, worst = np.percentile([result.milliseconds for result in results], [50, 95, 100])
    return f"ms: median {median:.0f}, 95% {slow:.0f}, worst {worst:.0f}"


def report(title: str, results: Sequence[Result]) -> None:
    _, at_3, at_10, _ = np.mean(results, axis=0)
    error = 1.96 * np.std([result.at_10 for result in results]) / len(results) ** 0.5
    print(f"{title:<11} n={len(results):<4} @3 {at_3:.1f}  @10 {at_10:.1f} ±{error:<4.1f} {timing(results)}")


def measure_recall(samples: Sequence[dict[str, Any]], folder: Path, keywords_only: bool) -> None:
    by_category, spoken = defaultdict(list), []
    for number, sample in enumerate(samples):
        lines, questions = read(sample)
        recall = Recall(folder / f"{number}.sqlite")
        recall.index(lines, should_stop=lambda: keywords_only)
        results = [ask(recall, lines, question) for question in questions]
        report(sample["sample_id"], results)
        spoken += [ask(recall, earlier, line) for line, earlier in follow_ups(lines, questions)]
        for result in results:
            by_category[result.category].append(result)
    for category, results in sorted(by_category.items()):
        report(f"category {category}", results)
    report("all", [result for results in by_category.values() for result in results])
    if spoken:
        report("chat lines", spoken)


def measure_speed(samples: Sequence[dict[str, Any]], folder: Path, size: int) -> None:
    """Times one long chat, made by repeating the conversations."""
    chats = [read(sample) for sample in samples]
    turns = islice(cycle(line for lines, _ in chats for line in lines), size)
    lines = [line._replace(id=number) for number, line in enumerate(turns)]
    recall = Recall(folder / "long.sqlite")
    for title in (f"indexing {size} lines", "indexing with nothing new"):
        start = time.perf_counter()
        recall.index(lines)
        print(f"{title}: {time.perf_counter() - start:.2f} s")
    queries = {
        "questions": [question.text for _, questions in chats for question in questions][::8],
        "two lines": [f"{a.text}\n{b.text}" for a, b in pairwise(lines[:101])],
    }
    for title, texts in queries.items():
        print(title, timing([ask(recall, lines, Question(text, {0}, 0)) for text in texts]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="conversations in LoCoMo's JSON format")
    parser.add_argument("--only", nargs="+", metavar="SAMPLE_ID", help="use these conversations")
    parser.add_argument("--keywords", action="store_true", help="index no vectors, as when there is no model")
    parser.add_argument("--speed", type=int, metavar="LINES", help="only time a chat of this length")
    args = parser.parse_args()
    samples = [s for s in json.loads(args.file.read_bytes()) if not args.only or s["sample_id"] in args.only]
    if not samples:
        parser.error("there is no such conversation in the file")
    with tempfile.TemporaryDirectory() as folder:
        if args.speed:
            measure_speed(samples, Path(folder), args.speed)
        else:
            measure_recall(samples, Path(folder), args.keywords)


if __name__ == "__main__":
    main()
