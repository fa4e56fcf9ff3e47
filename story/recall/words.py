"""Text to keywords, in any script."""

import unicodedata
from collections.abc import Iterable

import regex

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
_LETTER = r"[\p{L}\p{M}\p{N}]"
SPACED_LETTER = rf"[{_LETTER}--{_UNSPACED}]"
_RUNS = regex.compile(rf"([{_LETTER}&&{_UNSPACED}]+)|(?!\p{{M}})({SPACED_LETTER}+)", regex.V1)
_HAN = regex.compile(r"\p{Han}")
_FOREIGN_LETTER = regex.compile(r"[\p{L}--\p{Latin}]", regex.V1)

STOP_WORDS = frozenset(
    regex.findall(
        r"\w+",
        """a about an and any are as at be been but by can could d did do does for from had has have he her
        him his how i if in is it its ll m me my of on or our re s she so some t that the their them there
        they this to us ve was we were what when where which who why will with would you your""",
    )
)


def words(text: str) -> list[str]:
    """Lower-cased words. Where spaces do not mark off words (or Korean particles), pairs of letters."""
    found: list[str] = []
    for unspaced, word in _RUNS.findall(unicodedata.normalize("NFKC", text).casefold()):
        if word:
            found.append(word)
        else:
            found += [unspaced[i : i + 2] for i in range(max(len(unspaced) - 1, 1))]
            found += _HAN.findall(unspaced)  # one character is often a whole word
    return found


def keywords(query: str, limit: int = 96) -> list[str]:
    """The distinct words worth searching for. Of too many, the last, which are the most recent."""
    return [word for word in dict.fromkeys(reversed(words(query))) if word not in STOP_WORDS][:limit]


def is_english(texts: Iterable[str]) -> bool:
    """The stop words are some 40% of English, and about 10% of its nearest neighbours.

    A handful of words proves nothing unless they are in another script.
    """
    text = " ".join(text[:200] for text in texts)
    found = words(text)
    return is_latin(text) and (len(found) < 20 or sum(w in STOP_WORDS for w in found) > 0.2 * len(found))


def is_latin(text: str) -> bool:
    return len(_FOREIGN_LETTER.findall(text)) <= 0.1 * len(text)


def excerpt(text: str, terms: Iterable[str], size: int = 400) -> str:
    """The stretch of a long text that has the most of these keywords."""
    wanted = list(terms)
    stretches = (text[i : i + size] for i in range(0, max(len(text) - size // 2, 1), size // 2))
    return max(stretches, key=lambda stretch: sum(map(stretch.casefold().__contains__, wanted)))
