"""Indexing and searching one chat."""

import sqlite3
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

import numpy as np

from engines import encoders
from engines.encoders import Encoder
from story.heard import Heard
from story.recall import ranking
from story.recall.corpus import Corpus, in_english
from story.recall.dates import dated
from story.recall.names import subjects
from story.recall.rerank import rerank, worth_reranking
from story.recall.store import Store
from story.recall.vectors import Vectors
from story.recall.words import is_latin, keywords, words

BATCH = 16
CORPORA = 8  # about one a character


class Recall:
    """One chat's index. The file is a cache: deleted or damaged, it is rebuilt by `index`."""

    def __init__(self, path: Path) -> None:
        self._store = Store(path)
        self._vectors: dict[str, Vectors] = {}  # by encoder
        # The lines that have left a character's window stay the same for many turns.
        self._first_equal = lru_cache(CORPORA)(lambda corpus: corpus)

    def index(self, lines: Sequence[Heard], *, should_stop: Callable[[], bool] = lambda: False) -> None:
        """Adds the keywords of all new lines, and then their vectors until `should_stop()`.

        Raises EncoderError, after doing all it can, if a model cannot be loaded.
        """
        self._store.create()
        done = self._store.with_words()
        self._store.add_words({line.id: " ".join(words(line.text)) for line in lines if line.id not in done})
        if not lines or should_stop():
            return
        english = in_english(lines)
        self._embed(encoders.ENGLISH if english else encoders.MULTILINGUAL, lines, should_stop)
        if english and not should_stop():
            encoders.RERANKER.load()

    def _embed(self, encoder: Encoder, lines: Sequence[Heard], should_stop: Callable[[], bool]) -> None:
        model = encoder.load()
        done = self._store.with_vectors(encoder.repo)
        new = [line for line in lines if line.id not in done]
        for start in range(0, len(new), BATCH):
            vectors = {
                line.id: model.embed(encoder.line_form.format(speaker=line.speaker, text=line.text))
                for line in new[start : start + BATCH]
                if not should_stop()
            }
            self._store.add_vectors(encoder.repo, vectors)
            if should_stop():
                return

    def search(self, query: str, among: Sequence[Heard], limit: int = 10) -> list[int]:
        """The ids of the lines in `among` that bear most on the query, best first.

        `among` is what one character witnessed, in order. Uses whatever is indexed and at hand.
        """
        query = query.strip()[-20_000:]
        if not among or limit < 1 or not words(query):
            return []
        corpus = self._first_equal(Corpus(tuple([line.id for line in among]), tuple(among)))
        concerned, topic = subjects(query, corpus)
        # Names draw a vector towards greetings: one counts for half, and not at all if it only addresses.
        forms = {query, topic} if concerned.any() else {topic if words(topic) else query}
        try:
            with ThreadPoolExecutor(1) as pool:  # SQLite and the encoder each leave the other a core
                matching = pool.submit(self._store.matches, keywords(topic), any_ending=not corpus.english)
                meaning = self._meaning(query, forms, corpus)
            matches = matching.result()
        except sqlite3.DatabaseError:  # not built yet
            return []
        scores = ranking.fuse(
            ranking.by_keywords(matches, corpus), meaning, concerned, dated(topic, among), corpus
        )
        order = np.argsort(-scores, kind="stable")[: np.isfinite(scores).sum()].tolist()
        reread = corpus.english and meaning is not None and worth_reranking(query)
        if reread and (model := encoders.RERANKER.at_hand()):
            order = rerank(model, query, among, scores, order)
        return [among[position].id for position in order[:limit]]

    def _meaning(self, query: str, forms: set[str], corpus: Corpus) -> np.ndarray | None:
        # The English encoder is the better one, but only noise in other languages.
        usable = [encoders.MULTILINGUAL]
        if corpus.english and is_latin(query):
            usable.insert(0, encoders.ENGLISH)
        counts = {}
        for encoder in usable:
            counts[encoder] = self._vectors_of(encoder).read(corpus.ids)
            if counts[encoder] > len(corpus.ids) / 2:  # enough; asking for the other's costs a query
                break
        encoder = max(counts, key=counts.__getitem__)
        if not counts[encoder] or not (model := encoder.at_hand()):
            return None
        queries = [encoder.query_form.format(text=form[-500:]) for form in forms]
        target = np.sum(list(model.all_cores.map(model.embed, queries)), axis=0)
        weight = ranking.MULTILINGUAL_WEIGHT if encoder is encoders.MULTILINGUAL else 1
        return weight * ranking.by_meaning(self._vectors_of(encoder).similarities(corpus.ids, target))

    def _vectors_of(self, encoder: Encoder) -> Vectors:
        return self._vectors.setdefault(encoder.repo, Vectors(self._store, encoder.repo))

    def close(self) -> None:
        """Frees the vectors held in memory. No file stays open between calls."""
        self._vectors = {}
        self._first_equal.cache_clear()
