"""Next-speaker accuracy on MELD and CRD3: python -m benchmarks.speakers FOLDER [--tuning] [--fit]"""

import argparse
import csv
import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

from graph.speakers import Member, Said, choose, score
from graph.speakers.floor import claims
from graph.speakers.flow import WINDOW, Flow

PLAYER = "Player"

Case = tuple[list[Member], list[Said], str]
Rule = Callable[[list[Member], list[Said]], str]


def is_tuning(file: str, dialogue: str) -> bool:
    return file == "crd3_C1E030" or (file == "meld_train" and int(dialogue) % 2 == 0)


def dialogues(folder: Path, corpus: str, tuning: bool) -> Iterator[list[Said]]:
    for path in sorted(folder.glob(f"{corpus}_*.csv")):
        lines = defaultdict(list)
        with path.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                who = row["Speaker"]
                alone = who.lower() not in ("all", "both") and " and " not in who
                if alone and is_tuning(path.stem, row["Dialogue_ID"]) == tuning:
                    lines[row["Dialogue_ID"]].append(Said(who, row["Utterance"]))
        for dialogue in lines.values():
            turns = groupby(dialogue, lambda line: line.speaker)
            yield [Said(who, " ".join(line.text for line in turn)) for who, turn in turns]


def cases(folder: Path, corpus: str, tuning: bool) -> Iterator[Case]:
    for turns in dialogues(folder, corpus, tuning):
        cast = [Member(name) for name in sorted({turn.speaker for turn in turns})]
        if len(cast) >= 3:
            for i in range(2, len(turns)):
                yield cast, turns[max(0, i - WINDOW) : i], turns[i].speaker


def favourite(cast: list[Member], talk: list[Said]) -> str:
    """Address and flow alone, which shows what fairness costs. The product never chooses this way."""
    rated = claims(Flow(cast, talk, PLAYER))
    return max(rated, key=rated.__getitem__).name


def fit(examples: list[Case], ridge: float = 2.0) -> dict[str, float]:
    """A conditional logit, by Newton's method, on the turns where no address decides."""
    tables = []
    for cast, talk, answer in examples:
        flow = Flow(cast, talk, PLAYER)
        if not flow.addressed(1):
            found = score.features(flow)
            tables.append([found.pop(answer), *found.values()])  # the true speaker comes first
    names = sorted({name for table in tables for row in table for name in row} - score.UNFITTED.keys())
    matrices = [np.array([[row.get(name, 0) for name in names] for row in table], float) for table in tables]
    weights = np.zeros(len(names))
    for _ in range(8):
        gradient, hessian = -ridge * weights, ridge * np.eye(len(names))
        for x in matrices:
            odds = np.exp(x @ weights)
            chance = odds / odds.sum()
            centred = x - chance @ x
            gradient += centred[0]
            hessian += centred.T * chance @ centred
        weights += np.linalg.solve(hessian, gradient)
    return {name: round(float(weight), 2) for name, weight in zip(names, weights, strict=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds meld_*.csv and crd3_*.csv")
    parser.add_argument("--tuning", action="store_true", help="score the tuning part, not the held-out one")
    parser.add_argument("--fit", action="store_true", help="refit weights.json on the tuning part and stop")
    args = parser.parse_args()
    corpora = {name: list(cases(args.folder, name, args.tuning or args.fit)) for name in ("meld", "crd3")}
    if not all(corpora.values()):
        parser.error(f"no MELD or no CRD3 dialogues in {args.folder}")
    if args.fit:
        weights = fit([case for examples in corpora.values() for case in examples])
        score.WEIGHTS_FILE.write_text(json.dumps(weights, indent=2) + "\n", encoding="utf-8")
        print(f"Wrote {len(weights)} weights to {score.WEIGHTS_FILE}")
        return
    rules: dict[str, Rule] = {
        "previous-but-one": lambda cast, talk: talk[-2].speaker,
        "without fairness": favourite,
        "choose": lambda cast, talk: choose(cast, talk, PLAYER).name,
    }
    for corpus, examples in corpora.items():
        print(f"{corpus.upper()}, {len(examples)} predictions")
        for label, rule in rules.items():
            print(
                f"  {label:18}{np.mean([rule(cast, talk) == answer for cast, talk, answer in examples]):.1%}"
            )


if __name__ == "__main__":
    main()
