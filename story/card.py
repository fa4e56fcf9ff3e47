"""Finds the sentences of a character's card that bear on a question or a thought.

A model looks past a card that stands a long way up its prompt, and invents an answer instead. So the
sentences that matter are repeated near the end. The secret is never among them: it is not for saying.
"""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from engines.encoders import ENGLISH
from settings.character import Character
from story.recall.words import is_english
from story.words import keywords, sentences

FACTS_A_QUESTION = 3
MOST_SENTENCES = 200

_vectors: dict[str, np.ndarray] = {}  # of card sentences


def study(cards: Iterable[Character]) -> None:
    """Loads the encoder if a card is long enough to need it. Blocks, and may raise `EncoderError`."""
    for facts in map(_facts, cards):
        if len(facts) > FACTS_A_QUESTION and is_english(facts):
            for fact in set(facts).difference(_vectors):
                _vectors[fact] = ENGLISH.load().embed(f"passage: {fact}")


def asked_about(card: Character, line: str) -> list[str]:
    """What a question in `line` may be after: by meaning once the card is studied, until then by words."""
    question = " ".join(part for part in sentences(line[-600:]) if set(part) & set("?？؟"))
    facts = _facts(card)
    if not question or len(facts) <= FACTS_A_QUESTION:
        return []
    if not all(fact in _vectors for fact in facts):
        return pointed_at(card, question)
    target = ENGLISH.load().embed(ENGLISH.query_form.format(text=question.replace(f"{card.name},", "")))
    return sorted(facts, key=lambda fact: -_vectors[fact].dot(target))[:FACTS_A_QUESTION]


def pointed_at(card: Character, text: str) -> list[str]:
    """The sentence that shares most words with `text`, if any does."""
    cue = set(keywords(text, most=40)).difference(keywords(card.name))
    shared = {fact: len(cue.intersection(keywords(fact, most=40))) for fact in _facts(card)}
    return [fact for fact in sorted(shared, key=lambda fact: -shared[fact])[:1] if shared[fact]]


def gives_away(card: Character, text: str) -> bool:
    """Whether `text` holds most of a sentence of the secret."""
    said = set(keywords(text, most=60))
    parts = (set(keywords(sentence, most=40)) for sentence in sentences(card.secret))
    return any(len(part & said) >= max(2, len(part) / 2) for part in parts)


@lru_cache(maxsize=64)
def _facts(card: Character) -> tuple[str, ...]:
    return tuple(sentences(f"{card.personality}\n{card.background}")[:MOST_SENTENCES])
