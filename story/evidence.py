"""Finds the sentences, of a character's card or of what they were told, that bear on a question.

A model looks past what stands a long way up its prompt, and invents an answer instead. So the sentences
that matter are repeated near the end.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from engines.encoders import ENGLISH, RERANKER
from settings.character import Character
from story.card import facts_of, gives_away, secrets_of, subject_of
from story.line import Line
from story.personal import is_personal, kinds
from story.recall.words import is_english
from story.words import keywords, questions, sentences

MOST_FACTS = 3
LOOK_BACK = 60  # lines
FROM_CARD, FROM_STORY = 6, 2  # sentences that the reranker reads
SHORT_CARD = 3  # sentences; a model finds its way in so few
MEANING_WEIGHT = 100  # puts a cosine on the scale of the reranker's scores
SURE_SCORE = 73  # of questions that no sentence answers, one in fifty reaches this
NEAR_SCORE = 5  # a runner-up this close may well be the answer
CLEAR_SCORE = 2  # above the median sentence's; whatever the question, some sentence is the best
LONGEST_SENTENCE = 300
MOST_VECTORS = 5000

_ASKER, _ASKED = re.compile(r"\b(I|[Mm][ey])\b"), re.compile(r"\b[Yy]our?\b")
_vectors: dict[str, np.ndarray] = {}  # of card sentences


@dataclass(frozen=True)
class Evidence:
    facts: Sequence[str] = ()  # likely answers, best first
    clear: Sequence[str] = ()  # those of them that match plainly better than the rest of the card
    sure: bool = False  # there is just one, and it stands out
    touchy: bool = False  # the answer is the secret


def study(cards: Iterable[Character]) -> None:
    """Loads the encoders if a card is long enough to need them. Blocks, and may raise `EncoderError`."""
    if len(_vectors) > MOST_VECTORS:
        _vectors.clear()
    for card in cards:
        facts = facts_of(card)
        new = {*facts, *secrets_of(card)}.difference(_vectors)
        if len(facts) > SHORT_CARD and new and is_english(facts):
            RERANKER.load()
            kinds()  # now, so that the first question does not wait
            for statement in new:
                _vectors[statement] = _vector(statement)


def told_in(lines: Iterable[Line]) -> list[str]:
    """What the player and the narrator stated, the latest first. A model's own inventions are no evidence."""
    return [
        part if line.kind == "narrator" else f'{line.speaker} said "{part}"'
        for line in sorted(lines, key=lambda line: -line.id)
        if line.kind != "character"
        for part in sentences(line.text)
        if not questions(part)
    ]


def bearing_on(line: Line, card: Character, told: Sequence[str]) -> Evidence:
    """What a question in `line` may be after: by meaning once the card is studied, until then by words."""
    question = " ".join(questions(line.text)).replace(f"{card.name},", "").strip()
    own = [*facts_of(card), *secrets_of(card)]
    vectors = {statement: vector for statement in own if (vector := _vectors.get(statement)) is not None}
    if not (question and facts_of(card)) or vectors.keys() != set(own):
        found = nearest_to(question, [*facts_of(card), *told], "", card.name)[:MOST_FACTS]
        return Evidence(found, found, touchy=gives_away(card, question))
    heard = nearest_to(question, told, "", card.name)[:FROM_STORY]
    about_asker = _ASKER.search(question) and not _ASKED.search(question)  # "what did I dig up?"
    personal = not about_asker and is_personal(question)
    # Worded as the card is, a question finds its sentence far more often.
    question = _ASKED.sub(lambda _: subject_of(card), _ASKER.sub(lambda _: line.speaker, question))
    return _graded(_scored(question, vectors, heard), secrets_of(card), personal)


def _scored(question: str, vectors: dict[str, np.ndarray], heard: Sequence[str]) -> dict[str, float]:
    target = ENGLISH.load().embed(ENGLISH.query_form.format(text=question))
    shortlist = [*sorted(vectors, key=lambda statement: -vectors[statement].dot(target))[:FROM_CARD], *heard]
    vectors = vectors | dict(zip(heard, ENGLISH.load().all_cores.map(_vector, heard), strict=True))
    reread = RERANKER.load().scores(question, [statement[:LONGEST_SENTENCE] for statement in shortlist])
    return {
        statement: score + MEANING_WEIGHT * float(vectors[statement].dot(target))
        for statement, score in zip(shortlist, reread, strict=True)
    }


def _graded(scores: dict[str, float], secrets: Sequence[str], personal: bool) -> Evidence:
    best = max(scores.values())
    ranked = sorted(scores, key=lambda statement: -scores[statement])
    near = [statement for statement in ranked if scores[statement] >= best - NEAR_SCORE]
    facts = [statement for statement in near if statement not in secrets][:MOST_FACTS]
    if not facts:
        return Evidence(touchy=True)
    clear = [fact for fact in facts if scores[fact] >= median(scores.values()) + CLEAR_SCORE]
    if best >= SURE_SCORE:
        return Evidence(facts, clear, sure=len(near) == 1)
    # A weak match is mostly right for "what frightens you?", and beside the point for "shall we go?".
    return Evidence(facts, clear) if personal else Evidence()


def nearest_to(text: str, statements: Sequence[str], question: str, name: str, least: int = 1) -> list[str]:
    """The statements that share `least` words with `text`, not only the `question`'s; the nearest first."""
    cue = set(keywords(text, most=40)).difference(keywords(name))
    fresh = cue - echoes(text, question)
    shared = {statement: cue.intersection(keywords(statement, most=40)) for statement in statements}
    found = [statement for statement, words in shared.items() if words & fresh and len(words) >= least]
    return sorted(found, key=lambda statement: -len(shared[statement]))


def echoes(text: str, question: str) -> set[str]:
    """The keywords that `text` takes from `question`; "picked" adds nothing to "pick"."""
    asked = {word[:4] for word in keywords(question, most=40)}
    return {word for word in keywords(text, most=40) if word[:4] in asked}


def _vector(statement: str) -> np.ndarray:
    """A short sentence is as much like a query as like a passage, and is found best as a mean of both."""
    forms = [f"{form}: {statement[:LONGEST_SENTENCE]}" for form in ("query", "passage")]
    return np.mean([ENGLISH.load().embed(form) for form in forms], axis=0)
