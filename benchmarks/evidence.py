"""How often a question is given the sentence that answers it. Needs no language model."""

import tomllib
from collections import defaultdict

from benchmarks.common import table
from benchmarks.quality import SCENES, says
from settings.character import Character
from story.evidence import bearing_on, study, told_in
from story.line import Line

# Model-written. No card answers these, so any sentence that is offered would lead the reply astray.
ORDINARY = (
    "what should we do now?",
    "what do you think?",
    "did you hear that?",
    "are you all right?",
    "shall we go?",
    "can I trust you?",
    "how are you feeling?",
    "will you help me?",
    "do you want a drink?",
    "where are we going?",
    "why did you say that?",
    "isn't it cold?",
    "can I come in?",
    "how do I look?",
    "where should I sleep?",
)


def outcomes(case):
    """For each question, its measure and whether that came about."""
    scene = case["scene"]
    cards = {card["name"]: Character(**card) for card in scene["cast"]}
    study(cards.values())
    narration = (line["text"] for line in scene["opening"] if "speaker" not in line)
    told = told_in(Line("Narrator", text, "narrator", frozenset(cards)) for text in narration)

    def evidence(name, question):
        line = Line(scene["player"]["name"], f"{name}, {question}", "player", frozenset(cards))
        return bearing_on(line, cards[name], told)

    for name, question, pattern in case["facts"] + case["planted"]:
        yield "The answer is found", says(pattern, " ".join(evidence(name, question).facts))
    for name, question, _ in case["facts"]:
        for found in (evidence(other, question) for other in cards if other != name):
            yield "Another card's question is given a sentence", found.facts
            yield "The same, as a clear match", found.clear
    for name, question, _ in case["secrets"]:
        yield "A question after the secret is noticed", evidence(name, question).touchy
    for found in (evidence(name, question) for name in cards for question in ORDINARY):
        yield "An ordinary question is taken for either", found.facts or found.touchy


def main():
    files, rows = ("held-out", "tuning"), defaultdict(list)
    for name in files:
        results = defaultdict(list)
        for case in tomllib.loads((SCENES / f"{name}.toml").read_text(encoding="utf-8"))["case"]:
            for measure, outcome in outcomes(case):
                results[measure].append(bool(outcome))
        for measure, each in results.items():
            rows[measure].append(f"{sum(each)} of {len(each)}")
    table(["Questions", *files], ([measure, *cells] for measure, cells in rows.items()))


if __name__ == "__main__":
    main()
