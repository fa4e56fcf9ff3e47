"""Finds the sentences, of a character's card or of what they were told, that bear on a question.

A model looks past what stands a long way up its prompt, and invents an answer instead. So the sentences
that matter are repeated near the end.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from engines.encoders import ENGLISH, RERANKER
from settings.character import Character
from story.card import facts_of, subject_of
from story.line import Line
from story.recall.words import is_english
from story.words import keywords, questions, sentences

FACTS_A_QUESTION = 2
LOOK_BACK = 60  # lines
FROM_CARD, FROM_STORY = 6, 2  # sentences that the reranker reads
SHORT_CARD = 3  # sentences; a model finds its way in so few
MEANING_WEIGHT = 100  # puts a cosine on the scale of the reranker's scores
LEAST_SCORE = 67  # nine in ten questions that no sentence answers score less
SURE_SCORE = 70.5  # where a sentence does answer, one that scores this much is nearly always it
NEAR_SCORE = 3  # a runner-up this close is as likely to be the answer
LONGEST_SENTENCE = 300
MOST_VECTORS = 5000

_vectors: dict[str, np.ndarray] = {}  # of card sentences


@dataclass(frozen=True)
class Evidence:
    facts: Sequence[str] = ()  # best first
    sure: bool = False  # there is just one, and it stands out


def study(cards: Iterable[Character]) -> None:
    """Loads the encoders if a card is long enough to need them. Blocks, and may raise `EncoderError`."""
    if len(_vectors) > MOST_VECTORS:
        _vectors.clear()
    for facts in map(facts_of, cards):
        if len(facts) > SHORT_CARD and (new := set(facts).difference(_vectors)) and is_english(facts):
            RERANKER.load()
            for fact in new:
                _vectors[fact] = _vector(fact)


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
    facts = facts_of(card)
    vectors = {fact: vector for fact in facts if (vector := _vectors.get(fact)) is not None}
    if not (question and facts) or vectors.keys() != set(facts):
        return Evidence(nearest_to(question, [*facts, *told], "", card.name)[:FACTS_A_QUESTION])
    heard = nearest_to(question, told, "", card.name)[:FROM_STORY]
    # Worded as the card is, a question finds its sentence far more often.
    question = re.sub(r"\b(I|[Mm][ey])\b", lambda _: line.speaker, question)
    question = re.sub(r"\b[Yy]our?\b", lambda _: subject_of(card), question)
    target = ENGLISH.load().embed(ENGLISH.query_form.format(text=question))
    shortlist = sorted(vectors, key=lambda fact: -vectors[fact].dot(target))[:FROM_CARD] + heard
    vectors |= {statement: _vector(statement) for statement in heard}
    reread = RERANKER.load().scores(question, [statement[:LONGEST_SENTENCE] for statement in shortlist])
    scores = {
        statement: score + MEANING_WEIGHT * float(vectors[statement].dot(target))
        for statement, score in zip(shortlist, reread, strict=True)
    }
    least = max(LEAST_SCORE, max(scores.values()) - NEAR_SCORE)
    best = sorted(scores, key=lambda statement: -scores[statement])[:FACTS_A_QUESTION]
    found = [statement for statement in best if scores[statement] >= least]
    return Evidence(found, sure=len(found) == 1 and scores[found[0]] >= SURE_SCORE)


def nearest_to(text: str, statements: Sequence[str], question: str, name: str, least: int = 1) -> list[str]:
    """The statements that share `least` words with `text`, not only the `question`'s; the nearest first."""
    cue = set(keywords(text, most=40)).difference(keywords(name))
    echoed = {word[:4] for word in keywords(question, most=40)}  # "picked" adds nothing to "pick"
    fresh = {word for word in cue if word[:4] not in echoed}
    shared = {statement: cue.intersection(keywords(statement, most=40)) for statement in statements}
    found = [statement for statement, words in shared.items() if words & fresh and len(words) >= least]
    return sorted(found, key=lambda statement: -len(shared[statement]))


def _vector(statement: str) -> np.ndarray:
    return ENGLISH.load().embed(f"passage: {statement[:LONGEST_SENTENCE]}")
