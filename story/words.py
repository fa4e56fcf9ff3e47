"""Words and sentences, in scripts with spaces and without."""

from functools import lru_cache

import regex

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# In a script without spaces, two characters count as a word.
WORD = regex.compile(rf"[{UNSPACED}]{{1,2}}[^\s\w]*|[^\s{UNSPACED}]+")
SENTENCE_END = regex.compile(
    r"(?:[.!?…؟।](?<!\b(?:Mr|Mrs|Ms|Dr|St|Prof|vs|e\.g|i\.e)\.|^ *\d+\.)[\"'”’*)]*|(?<=\w)\*)(?=\s)"
    r"|[。！？]+[」』”*)]*(?=[^。！？」』”*)])|\S(?=[ \t]*\n)",
    regex.MULTILINE,
)
_KEYWORD = regex.compile(rf"[{UNSPACED}]{{2}}|[^\W{UNSPACED}]{{3,}}")
QUESTION_MARKS = frozenset("?？؟")
_COMMON = """the and you your are was were for with that this what have has had not but who how why when where
which they them their there here from about would could should will can did does she her his him its our any
all out into than then just tell been some say said"""
_STOP_WORDS = frozenset(_COMMON.split())


@lru_cache(maxsize=4096)
def keywords(text: str, most: int = 12) -> tuple[str, ...]:
    """The words that say what a text is about, casefolded and roughly stemmed, the longest first."""
    words = dict.fromkeys(word for word in _KEYWORD.findall(text.casefold()) if word not in _STOP_WORDS)
    longest = sorted(words, key=len, reverse=True)[:most]
    return tuple(word[:5].removesuffix("s") if len(word) > 3 else word for word in longest)


def news(text: str, known: str) -> tuple[str, ...]:
    """The keywords that `text` adds to `known`, as they are written."""
    old = set(keywords(known, most=60))
    return tuple(word for word in _KEYWORD.findall(text) if not old.issuperset(keywords(word)))


def sentences(text: str) -> list[str]:
    ends = [match.end() for match in SENTENCE_END.finditer(text)]
    pieces = (text[start:end].strip() for start, end in zip([0, *ends], [*ends, len(text)], strict=True))
    return [piece for piece in pieces if piece]


def questions(text: str) -> list[str]:
    """Those near the end of `text`, which are the ones that await an answer."""
    return [part for part in sentences(text[-600:]) if QUESTION_MARKS.intersection(part)]
