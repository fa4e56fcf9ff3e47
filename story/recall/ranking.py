"""Scores for the lines that one character heard, each an array in the order of those lines.

Neighbours and word statistics come from those lines alone, so an unheard line cannot sway a result.
"""

from collections.abc import Sequence

import numpy as np

from story.recall.corpus import Corpus

# What a line's match lends to the lines from two before it to two after: answers seldom repeat the question.
KEYWORD_SPREAD = (0.2, 0.3, 1.0, 0.5, 0.25)
MEANING_SPREAD = (0.05, 0.1, 1.0, 0.2, 0.1)
K1, B = 0.3, 0.5  # BM25's saturation and length penalty

# In standard deviations of the similarity of meaning.
KEYWORD_WEIGHT = 0.7
SUBJECT_BONUS = 1.8
DATE_BONUS = 4
ANSWER_BONUS = 0.4
QUESTION_PENALTY = 0.6  # to an encoder a question resembles the query, but it seldom holds the answer
MULTILINGUAL_WEIGHT = 0.5  # that encoder is the weaker one, and would drown the keywords


def spread(scores: np.ndarray, shares: Sequence[float]) -> np.ndarray:
    return np.convolve(scores, shares)[2:-2]


def standardise(scores: np.ndarray) -> np.ndarray:
    return (scores - scores.mean()) / (scores.std() + 1e-6)


def by_keywords(matches: Sequence[np.ndarray], corpus: Corpus) -> np.ndarray:
    """BM25 over each line and its neighbours; 0 where none of them has a keyword."""
    ids, lengths = corpus.id_array, corpus.lengths
    worth = 1 / (1 - B + B * lengths / lengths.mean())
    scores = np.zeros(len(ids))
    for matching in matches:
        hits = np.isin(ids, matching)
        if count := hits.sum():
            frequency = spread(hits * worth, KEYWORD_SPREAD)
            scores += np.log1p((len(ids) - count + 0.5) / (count + 0.5)) * frequency / (frequency + K1)
    return scores


def by_meaning(similarities: np.ndarray) -> np.ndarray:
    """A line that has no vector yet (NaN) counts as average."""
    known = ~np.isnan(similarities)
    scores = np.zeros(len(similarities))
    scores[known] = standardise(similarities[known])
    return spread(scores, MEANING_SPREAD)


def fuse(
    keywords: np.ndarray, meaning: np.ndarray | None, concerned: np.ndarray, dated: np.ndarray, corpus: Corpus
) -> np.ndarray:
    """One score a line; minus infinity where nothing ties it to the query."""
    scores = KEYWORD_WEIGHT * standardise(keywords) + SUBJECT_BONUS * concerned + DATE_BONUS * dated
    scores += ANSWER_BONUS * corpus.follows_question
    if meaning is None:
        return np.where((keywords > 0) | concerned, scores, -np.inf)
    return scores + meaning - QUESTION_PENALTY * corpus.ends_in_question
