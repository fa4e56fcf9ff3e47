"""What a character's card says, sentence by sentence."""

import re
from collections import Counter
from functools import lru_cache

from settings.character import Character
from story.words import keywords, sentences

MOST_SENTENCES = 200


@lru_cache(maxsize=64)
def facts_of(card: Character) -> tuple[str, ...]:
    """The secret is not among them: it is not for saying."""
    return tuple(sentences(f"{card.personality}\n{card.background}")[:MOST_SENTENCES])


@lru_cache(maxsize=64)
def secrets_of(card: Character) -> tuple[str, ...]:
    return tuple(sentences(card.secret)[:MOST_SENTENCES])


@lru_cache(maxsize=64)
def subject_of(card: Character) -> str:
    """What an English card calls its character: a pronoun, or else the name."""
    said = Counter(re.findall(r"\b(she|he|they|you|i)\b", " ".join(facts_of(card)).lower()))
    return max(said, key=said.__getitem__, default=card.name)


def gives_away(card: Character, text: str, share: float = 0.5) -> bool:
    """Whether `text` holds that `share` of the words of a sentence of the secret."""
    said = set(keywords(text, most=60))
    parts = (set(keywords(sentence, most=40)) for sentence in secrets_of(card))
    return any(len(part & said) >= max(2, len(part) * share) for part in parts)


def hints_at(card: Character, answer: str, question: str) -> bool:
    """Whether `answer` holds any word of the secret that `question` did not."""
    added = set(keywords(answer, most=60)).difference(keywords(question, most=40))
    return any(added.intersection(keywords(sentence, most=40)) for sentence in secrets_of(card))
