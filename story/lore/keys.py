"""Finding a lore key, plain or `/pattern/flags`, in text."""

import math
import time
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache

import regex

from settings.lore import LoreEntry, LoreRules

PATTERN_SECONDS = 0.05  # for one pattern on one line
ALL_PATTERNS_SECONDS = 2.0  # of processor time, for one prompt
MAX_REPEATS = 100_000

# These scripts put no space between words, or (Korean) none before a particle.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_LETTER = rf"[\p{{L}}\p{{M}}\p{{N}}--[{_UNSPACED}\p{{Variation_Selector}}]]"
_WORD = regex.compile(rf"{_LETTER}+", regex.V1)
_INSIDE_WORD = regex.compile(rf"(?<={_LETTER}){_LETTER}", regex.V1)

_LITERAL = regex.compile(r"/(.+)/([dgimsuvy]*)", regex.DOTALL)
_FLAGS = {"i": regex.IGNORECASE, "m": regex.MULTILINE, "s": regex.DOTALL, "v": regex.V1}
_COUNT = regex.compile(r"(?<!\\u)\{(\d+)")
# Verbose mode could hide a count from `_COUNT`, and recursion eats memory. JavaScript has neither.
_FOREIGN_GROUP = regex.compile(r"(?<!\\)(?:\\\\)*\(\?(?![:=!<]|[ims-]+[:)])")
_ESCAPE = regex.compile(r"\\(?:k<(?P<name>\w+)>|u\{(?P<code>[0-9a-fA-F]+)\}|.)|\[\^\]")


class Passage:
    """Some texts, prepared once to be searched for many keys."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts
        self.cased = _normal("\n".join(texts))
        self.folded = self.cased.casefold()

    @cached_property
    def words(self) -> set[str]:
        return set(_WORD.findall(self.folded))


class Finder:
    """Looks for keys, for the length of one prompt."""

    def __init__(self, rules: LoreRules) -> None:
        self._rules = rules
        self._too_slow: set[str] = set()
        self._seconds_left = ALL_PATTERNS_SECONDS

    def finds(self, keys: Iterable[str], entry: LoreEntry, passage: Passage) -> bool:
        """Whether any of `keys` occurs, by the entry's rules for case and whole words."""
        cased = self._rules.case_sensitive if entry.case_sensitive is None else entry.case_sensitive
        whole = self._rules.whole_words if entry.whole_words is None else entry.whole_words
        text = passage.cased if cased else passage.folded
        for key in keys:
            needle, word = _needle(key, cased)
            if needle is None:
                if self._matches(key, passage):
                    return True
            elif whole and word and word not in passage.words:
                continue  # the usual case, settled without reading a long passage once for every key
            elif needle and needle in text and (not whole or _has_word(text, needle)):
                return True
        return False

    def _matches(self, key: str, passage: Passage) -> bool:
        if key in self._too_slow or self._seconds_left <= 0:
            return False
        start = time.thread_time()
        try:
            pattern = _pattern(key)
            return any(pattern and pattern.search(text, timeout=PATTERN_SECONDS) for text in passage.texts)
        except TimeoutError, MemoryError:
            self._too_slow.add(key)
            return False
        finally:
            self._seconds_left -= time.thread_time() - start


def _normal(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("’", "'")


@lru_cache(maxsize=16384)
def _needle(key: str, cased: bool) -> tuple[str | None, str]:
    """The text to look for (None for a pattern), and its longest word, folded."""
    key = key.strip()
    if _LITERAL.fullmatch(key):
        return None, ""
    folded = _normal(key).casefold()
    return _normal(key) if cased else folded, max(_WORD.findall(folded), key=len, default="")


def _has_word(text: str, word: str) -> bool:
    # Testing the two edges saves compiling a pattern for every key.
    at = text.find(word)
    while at >= 0 and (_INSIDE_WORD.match(text, at) or _INSIDE_WORD.match(text, at + len(word))):
        at = text.find(word, at + 1)
    return at >= 0


@lru_cache(maxsize=4096)
def _pattern(key: str) -> regex.Pattern[str] | None:
    """A JavaScript pattern literal, compiled; None if it is broken."""
    source, _, flags = key.strip()[1:].rpartition("/")
    try:
        # Compiling unrolls counted repeats, and the time limit does not cover it.
        repeats = math.prod(max(1, int(count)) for count in _COUNT.findall(source))
        if repeats > MAX_REPEATS or _FOREIGN_GROUP.search(source):
            return None
        return regex.compile(_ESCAPE.sub(_respell, source), sum(_FLAGS.get(flag, 0) for flag in set(flags)))
    except regex.error, ValueError, OverflowError, RecursionError:
        return None


def _respell(escape: regex.Match[str]) -> str:
    """Python's spelling of what only JavaScript writes this way."""
    if escape["name"]:
        return rf"\g<{escape['name']}>"
    if escape["code"]:
        return rf"\U{escape['code']:0>8}"
    return r"[\s\S]" if escape[0] == "[^]" else escape[0]
