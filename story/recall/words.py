"""Text to keywords, in any script."""

import unicodedata

import regex

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_LETTER = r"[\p{L}\p{M}\p{N}]"
_RUNS = regex.compile(rf"([{_LETTER}&&[{_UNSPACED}]]+)|([{_LETTER}--[{_UNSPACED}]]+)", regex.V1)
_HAN = regex.compile(r"\p{Han}")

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
