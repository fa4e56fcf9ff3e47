"""A second, slower look at the best few lines, by a model that reads query and line together."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from engines.encoders import Bert
from story.heard import Heard
from story.recall.words import excerpt, keywords

SHORTLIST = 16
WEIGHT = 0.4


def rerank(
    model: Bert, query: str, lines: Sequence[Heard], scores: np.ndarray, order: list[int]
) -> list[int]:
    """`order`, which holds positions in `lines`, with its head sorted anew."""
    terms = keywords(query)

    def score(position: int) -> float:
        line = lines[position]
        lead_in = lines[position - 1].text[-120:] if position else ""
        passage = f"{lead_in} {line.speaker}: {excerpt(line.text, terms)}"
        return scores[position] + WEIGHT * model.score(query[-200:], passage)

    head = order[:SHORTLIST]
    with ThreadPoolExecutor(2) as pool:
        rescored = dict(zip(head, pool.map(score, head), strict=True))
    return sorted(head, key=lambda position: -rescored[position]) + order[SHORTLIST:]
