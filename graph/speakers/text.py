"""Text in a form that can be compared across letter case, accents and scripts."""

import re
import unicodedata
from functools import lru_cache

# Thai, Lao, Myanmar, Khmer, kana and Han have no spaces; Hangul glues its particles to the name.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3"

# Only optional marks go (accents, Hebrew and Arabic vowels): in Thai or Hindi a mark is a letter.
_MARKS = re.compile("[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670\u200e\u200f\ufe0f]")
_PLAIN = [
    *zip("øłđðıæœþ", ["o", "l", "d", "d", "i", "ae", "oe", "th"], strict=True),
    *zip("’‘、،。।؟–\t", "'',,..?— ", strict=True),
    *((quote, '"') for quote in "“”„«»「」"),
    ("**", ""),
    ("--", "—"),
    (" - ", " — "),
]
_WORD = re.compile(rf"[^\W\d_{UNSPACED}]{{3,}}")
_PAIR = re.compile(rf"(?=([{UNSPACED}]{{2}}))")
_ENDING = re.compile(r"(?<=...)(?:ing|ed|es|s|e)$")
_COMMON = re.compile(
    "about|after|again|all|also|always|and|any.*|are|aren|back|because|been|before|being|but|can|come|could|"
    "did|didn|does|doesn|don|down|even|ever.*|for|from|get|going|gonna|good|got|had|has|have|her|here|hey|"
    "him|his|how|into|isn|its|just|know|knows|let|like|likes|little|look|made|make|makes|many|may|mean|more|"
    "most|much|must|need|never|not|now|off|okay|one|only|other|others|our|out|over|own|people|really|right|"
    "said|say|see|she|should|some.*|still|take|tell|than|that|the|their|them|then|there|these|they|thing|"
    "things|think|this|those|time|too|very|want|wants|was|way|well|were|what|when|where|which|while|who|why|"
    "will|with|would|yeah|yes|you|your"
)


@lru_cache(maxsize=512)
def fold(text: str) -> str:
    """Lower case, without accents, with one spelling for each kind of punctuation."""
    text = text.casefold()
    if not text.isascii():
        text = unicodedata.normalize("NFC", _MARKS.sub("", unicodedata.normalize("NFKD", text))).lower()
    for fancy, plain in _PLAIN:
        text = text.replace(fancy, plain)
    return text.strip()


def ends(text: str, size: int) -> str:
    """The first and last `size` characters, where people put what matters."""
    return text if len(text) <= 2 * size else f"{text[:size]}\n{text[-size:]}"


@lru_cache(maxsize=512)
def topics(text: str) -> frozenset[str]:
    """Rough stems of the content words, and pairs of letters in scripts without spaces."""
    text = fold(text)
    stems = {_ENDING.sub("", word)[:6] for word in set(_WORD.findall(text)) if not _COMMON.fullmatch(word)}
    return frozenset(stems.union(_PAIR.findall(text)))
