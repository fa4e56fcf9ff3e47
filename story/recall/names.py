"""Which speakers a text is about."""

import numpy as np
import regex

from story.recall.corpus import Corpus
from story.recall.words import SPACED_LETTER, STOP_WORDS

_LABEL_OR_PAUSE = regex.compile(r"\s*[,:，、：]")
_END = regex.compile(r"\s*(?:[.!?。！？]|$)")


class Name:
    """Matches a speaker's whole name in any case, or one word of it as it is written."""

    def __init__(self, name: str) -> None:
        parts = [part for part in name.split() if len(part) > 1 and part.casefold() not in STOP_WORDS]
        forms = [f"(?i:{regex.escape(name)})", *map(regex.escape, parts)] if parts else ["(?!)"]
        self._pattern = regex.compile(
            f"(?<!{SPACED_LETTER})(?:{'|'.join(forms)})(?:['’]s)?(?!{SPACED_LETTER})", regex.V1
        )
        self._parts = [part.casefold() for part in parts]

    def is_subject_of(self, text: str) -> bool:
        """True of "Where is Mara?", but not of "Mara, where is it?" or "Thanks, Mara!"."""
        if not any(map(text.casefold().__contains__, self._parts)):  # far quicker than the pattern
            return False
        return any(
            not _LABEL_OR_PAUSE.match(text, found.end())
            and not (
                text[: found.start()].rstrip().endswith((",", "，", "、")) and _END.match(text, found.end())
            )
            for found in self._pattern.finditer(text)
        )

    def remove_from(self, text: str) -> str:
        return self._pattern.sub("", text)


def subjects(query: str, corpus: Corpus) -> tuple[np.ndarray, str]:
    """Which lines are by or about a speaker whom the query is about, and the query without names."""
    names = {speaker: Name(speaker) for speaker in corpus.speakers}
    concerned = np.zeros(len(corpus.ids), bool)
    rest = query
    for speaker, name in names.items():
        rest = name.remove_from(rest)
        if name.is_subject_of(query):
            concerned |= [line.speaker == speaker or name.is_subject_of(line.text) for line in corpus.lines]
    return concerned, rest
