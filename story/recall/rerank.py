"""A second, slower look at the best few lines, by a model that reads query and line together."""

from collections.abc import Sequence

import numpy as np

from engines.encoders import Bert
from story.heard import Heard
from story.recall.words import excerpt, is_latin, keywords
from story.words import questions, sentences

SHORTLIST = 10  # each costs 7 ms, and 16 find no more


def worth_reranking(query: str) -> bool:
    """The model learnt from questions and search phrases. For a speech, it only costs time."""
    return is_latin(query) and (bool(questions(query)) or len(sentences(query[-600:])) == 1)


def rerank(
    model: Bert, query: str, lines: Sequence[Heard], scores: np.ndarray, order: list[int]
) -> list[int]:
    """`order`, which holds positions in `lines`, with its head sorted anew."""
    terms = keywords(query)

    def passage(position: int) -> str:
        line = lines[position]
        lead_in = lines[position - 1].text[-120:] if position else ""
        return f"{lead_in} {line.speaker}: {excerpt(line.text, terms)}"

    head = order[:SHORTLIST]
    reread = model.scores(query, [passage(position) for position in head])
    rescored = dict(zip(head, scores[head] + reread, strict=True))
    return sorted(head, key=lambda position: -rescored[position]) + order[SHORTLIST:]
