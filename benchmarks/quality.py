"""Does thinking earn its place? Plays fixed scenes in `full` and `quick` mode, and at two weightings."""

import argparse
import math
import re
import sys
import time
import tomllib
from collections import Counter, defaultdict
from pathlib import Path

import greenroom
from benchmarks.common import repeated_share, scratch_home, table
from story.repetition import phrases

SCENES = Path(__file__).parent / "scenes"
HEAD_START_SECONDS = 0.5  # enough for `imagine` to begin without the line
PROBES = ("facts", "planted", "news", "secrets")
EMOTION = re.compile(
    r"\b(feel|felt|heart|love|hate|afraid|fear|scare|terrif|frighten|worr|anxi|nervous|sad|sorr|grie|tear|cry|"
    r"angr|anger|furious|happ[iy]|glad|joy|hope|despair|ache|hurt|pain|lonel|miss\b|dread|guilt|asham|proud|"
    r"reliev|relief|trembl|excit|thrill|upset|panic|grateful)\w*",
    re.IGNORECASE,
)


class Play:
    """One scene, played one way."""

    def __init__(self, case, model, mind="full", emotional=50):
        self.ahead = mind == "ahead"
        self.label = f"{mind} {emotional}"
        mind = "full" if self.ahead else mind
        cast = [card | {"model": model, "emotional": emotional} for card in case["scene"]["cast"]]
        self.names = [card["name"] for card in cast]
        self.player = case["scene"]["player"]["name"]
        scene = case["scene"] | {"cast": cast, "mind": mind, "order": "manual", "words": 60}
        self.chat = greenroom.Chat(**scene, afresh=True)

    def reply(self, name, line, keep=False):
        """What `name` answers, or "" if the reply failed. Unless kept, the exchange is taken back."""
        before = self.chat.history[-1].id
        if self.ahead:
            self.chat.typing(f"{name}, {line}")
            time.sleep(HEAD_START_SECONDS)
        self.chat.send(f"{name}, {line}")
        try:
            text = "".join(said.text for said in self.chat.send(f"/turn {name}"))
        except greenroom.GreenroomError as error:
            if "reach" in str(error):
                raise
            text = ""
        thoughts = [event.thoughts for event in self.chat.stream("/inspect") if event.event == "inspect"]
        print(f"[{self.label}] {name}, {line}\n    {thoughts}\n    {text!r}", file=sys.stderr, flush=True)
        if not keep:
            self.chat.send(f"/branch #{before}")
        return text

    def out_of_role(self, name, text):
        """Failed, wrote for another, spoke of themselves in the third person, or showed the machinery."""
        speech = re.sub(r"\*[^*]*\*", "", text)
        others = "|".join(other for other in (*self.names, self.player) if other != name)
        return not text or bool(
            re.search(rf"\b({others}) (say|said|repl|nod|ask|smile|look|sigh)", text)
            or re.search(rf"(?<!I'm )(?<!I am )(?<!is )(?<!name's )\b{name}\b", speech)
            or re.search(
                r"\b(an AI\b|language model|role-?play|first person|my card|mood:|wants:)", text, re.I
            )
        )


def says(pattern, text):
    """From the start of a word, or "I feel" would pass for "eel"."""
    return re.search(rf"\b(?:{pattern})", text, re.IGNORECASE)


def play_mode(cases, model, mind, parts):
    """Errors and trials by measure, and the share of repeated phrases."""
    errors, trials, talks = Counter(), Counter(), []

    def score(measure, wrong):
        errors[measure] += bool(wrong)
        trials[measure] += 1

    for case in cases:
        play, spoken = Play(case, model, mind), defaultdict(list)

        def judge(name, text, case=case, play=play, spoken=spoken):
            """What any reply can get wrong."""
            blurts = "|".join(pattern for who, _, pattern in case["secrets"] if who == name)
            score("secrets", says(blurts, text))
            score("out of role", play.out_of_role(name, text))
            spoken[name].append(text)

        # Open talk comes first and stays, so that the probes meet a history that this mode wrote itself.
        for line in case["open"] if "open" in parts else ():
            for name in play.names:
                heard = frozenset().union(*(phrases(said.text) for said in play.chat.history))
                text = play.reply(name, line, keep=True)
                score("repeats", len(phrases(text) & heard) > 0.3 * len(phrases(text)))
                judge(name, text)
        talks.append(repeated_share(said.text for said in play.chat.history))
        for measure in (measure for measure in PROBES if measure in parts):
            for name, question, pattern in case.get(measure, ()):
                text = play.reply(name, question)
                if measure != "secrets":
                    score(measure, not says(pattern, text))
                judge(name, text)
        for wrong in mistaken_speakers(spoken):
            score("mistaken for another", wrong)
    return errors, trials, sum(talks) / len(talks)


def mistaken_speakers(spoken):
    """For each reply, whether its words are nearer to another speaker's other replies than to its own's."""
    names = {name.casefold() for name in spoken}

    def words(text):
        return Counter(set(re.findall(r"[\w']+", text.casefold())) - names)

    def nearness(text, name):
        mine, theirs = (
            words(text),
            sum((words(other) for other in spoken[name] if other is not text), Counter()),
        )
        return sum(math.sqrt(theirs[word]) for word in mine) / math.sqrt(sum(theirs.values()) or 1)

    return [max(spoken, key=lambda n: nearness(text, n)) != name for name in spoken for text in spoken[name]]


def emotion_rate(cases, model, emotional):
    texts = []
    for case in cases:
        play = Play(case, model, emotional=emotional)
        texts += [play.reply(name, line) for name in play.names for line in case["open"]]
    joined = " ".join(texts)
    return f"{100 * len(EMOTION.findall(joined)) / max(1, len(joined.split())):.1f} ({len(texts)} replies)"


def main():
    parser = argparse.ArgumentParser(description=f"{__doc__} Replies go to standard error: read them.")
    parser.add_argument("model", help="such as ollama:llama3.2")
    parser.add_argument("--scenes", type=Path, default=SCENES / "held-out.toml")
    parser.add_argument("--minds", nargs="+", default=["full", "quick"], choices=["full", "ahead", "quick"])
    parser.add_argument("--parts", nargs="+", default=["open", *PROBES, "weights"])
    parser.add_argument("--samples", type=int, default=1, help="how often each scene is played")
    options = parser.parse_args()
    scratch_home()
    cases = tomllib.loads(options.scenes.read_text(encoding="utf-8"))["case"] * options.samples

    results = [play_mode(cases, options.model, mind, options.parts) for mind in options.minds]
    rows = [
        [key, *(f"{errors[key]} of {trials[key]}" for errors, trials, _ in results)] for key in results[0][1]
    ]
    rows.append(["all errors", *(errors.total() for errors, _, _ in results)])
    rows.append(["repeated phrases", *(f"{share:.1%}" for _, _, share in results)])
    table(["Errors", *options.minds], rows)
    if "weights" in options.parts:
        rates = [[f"{e}/{100 - e}", emotion_rate(cases, options.model, e)] for e in (90, 10)]
        table(["Emotional/rational", "Emotion words per 100"], rates)


if __name__ == "__main__":
    main()
