"""Finds the sentences of a character's card that bear on a question or a thought.

A model looks past a card that stands a long way up its prompt, and invents an answer instead. So the
sentences that matter are repeated near the end. The secret is never among them: it is not for saying.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from engines.encoders import ENGLISH
from settings.character import Character
from story.recall.words import is_english
from story.words import keywords, sentences

FACTS_A_QUESTION = 3
MOST_SENTENCES = 200
MOST_VECTORS = 5000
QUESTION_MARKS = frozenset("?？؟")

_vectors: dict[str, np.ndarray] = {}  # of card sentences


def study(cards: Iterable[Character]) -> None:
    """Loads the encoder if a card is long enough to need it. Blocks, and may raise `EncoderError`."""
    if len(_vectors) > MOST_VECTORS:
        _vectors.clear()
    for facts in map(facts_of, cards):
        if len(facts) > FACTS_A_QUESTION and (new := set(facts).difference(_vectors)) and is_english(facts):
            for fact in new:
                _vectors[fact] = ENGLISH.load().embed(f"passage: {fact}")


def asked_about(card: Character, line: str) -> list[str]:
    """What a question in `line` may be after: by meaning once the card is studied, until then by words."""
    question = " ".join(part for part in sentences(line[-600:]) if QUESTION_MARKS.intersection(part))
    facts = facts_of(card)
    if not question or len(facts) <= FACTS_A_QUESTION:
        return []
    vectors = {fact: vector for fact in facts if (vector := _vectors.get(fact)) is not None}
    if vectors.keys() != set(facts):
        return nearest_to(question, facts, "", card.name)
    target = ENGLISH.load().embed(ENGLISH.query_form.format(text=question.replace(f"{card.name},", "")))
    return sorted(vectors, key=lambda fact: -vectors[fact].dot(target))[:FACTS_A_QUESTION]


def nearest_to(text: str, statements: Sequence[str], question: str, name: str, least: int = 1) -> list[str]:
    """The statement that shares most words with `text`: `least` or more, and not only the `question`'s."""
    cue = set(keywords(text, most=40)).difference(keywords(name))
    echoed = set(keywords(question, most=40))
    shared = {statement: cue.intersection(keywords(statement, most=40)) for statement in statements}
    found = [statement for statement, words in shared.items() if words - echoed and len(words) >= least]
    return sorted(found, key=lambda statement: -len(shared[statement]))[:1]


def gives_away(card: Character, text: str) -> bool:
    """Whether `text` holds most of a sentence of the secret."""
    said = set(keywords(text, most=60))
    parts = (set(keywords(sentence, most=40)) for sentence in sentences(card.secret))
    return any(len(part & said) >= max(2, len(part) / 2) for part in parts)


@lru_cache(maxsize=64)
def facts_of(card: Character) -> tuple[str, ...]:
    return tuple(sentences(f"{card.personality}\n{card.background}")[:MOST_SENTENCES])
