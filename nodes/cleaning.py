"""Turns what a model has written so far into what may be shown.

`clean` is a function of the whole text, so the way a stream was split into chunks cannot matter. While
more may come, it holds back any ending that could still turn out to be a label or a tag.
"""

from dataclasses import dataclass, replace

import regex

from engines.tokens import clip, estimate
from nodes.markers import END, markers_for
from settings.character import Face
from settings.scene import Style
from story.words import SENTENCE_END, WORD

MAX_BUBBLES = 3
LIVE_SHARE = 0.6  # past this share of the limit a sentence is shown only once it is known to fit

_TAG = "(?:think|thinking|thought|reasoning)"
_UNQUOTED = r"(?<!`|[(=, ][\"'])"  # in code, a tag is only being talked about
_REASONING = regex.compile(rf"{_UNQUOTED}<{_TAG}>.*?(?:</{_TAG}>|\Z)", regex.DOTALL | regex.IGNORECASE)
_CLOSING = rf"(?=<)(?<!`|[`\"']<{_TAG}>[^`\"'\n]{{0,200}})</{_TAG}>"  # nor is a quoted pair reasoning
REASONING_END = regex.compile(_CLOSING, regex.IGNORECASE)
_ANY_TAG = regex.compile(rf"{_UNQUOTED}<{_TAG}>|{_CLOSING}", regex.IGNORECASE)
_ACTION = regex.compile(r"\*[^*\n]+\*|\([^()\n]+\)")
# A search prefers a whole "(whispers to Oz)" to the unfinished label or emphasis around it.
_MAYBE_MORE_LABEL = regex.compile(r"(?<=[)\]])[ *_:：]+\Z")
_FENCE = regex.compile(r"^ *```", regex.MULTILINE)
_MARKDOWN = regex.compile(
    r"^ *(?:#+|[-*•>]) +|(?<![\w*])\*+(?=[^\s*])|(?<=[^\s*])\*{1,2}(?![\w*])|`+", regex.MULTILINE
)
_MAYBE_MARKDOWN = regex.compile(r"(?:^[ #•>-]+|[ *]+)+\Z", regex.MULTILINE | regex.REVERSE)


@dataclass(frozen=True)
class Rules:
    speaker: str
    people: tuple[Face, ...]  # everybody in the scene, the player last
    style: Style
    words: int  # the reply stays under this
    tokens: int  # and under this, so that the server's limit is never what ends it


@dataclass(frozen=True)
class Cleaned:
    text: str
    ended: bool = False  # by us: nothing that the model adds can change it
    skipped: bool = False
    whisper_to: str | None = None


def without_reasoning(raw: str) -> str:
    """Drops tagged reasoning, closed or not, and all before a closing tag that was never opened."""
    return REASONING_END.split(_REASONING.sub("", raw))[-1] if "<" in raw else raw


def clean(raw: str, rules: Rules, *, final: bool) -> Cleaned:
    text = without_reasoning(raw).replace("\r", "").replace(END, "")
    if not final and (tag := _ANY_TAG.search(text, partial=True)):
        text = text[: tag.start()]
    cleaned = _acted_whisper(_own_words(text.lstrip(), rules, final), rules)
    if rules.style == "banter":
        cleaned = _bubbles(cleaned, final or cleaned.ended)
    return _within_limit(cleaned, rules, final or cleaned.ended)


def _own_words(text: str, rules: Rules, final: bool) -> Cleaned:
    """Strips the speaker's labels, and ends where somebody else's line begins."""
    markers = markers_for(rules.speaker, rules.people, rules.style)
    text = text + END if final else _MAYBE_MORE_LABEL.sub("", text)
    kept, whisper_to, position = "", None, 0
    while marker := markers.pattern.search(text, position, partial=not final):
        kept += text[position : marker.start()]
        if marker.partial:
            return Cleaned(kept, whisper_to=whisper_to)
        position = marker.end()
        listener = markers.listener(marker["aside"] or "")
        if marker["skip"]:
            return Cleaned(kept, True, not kept.strip(), whisper_to)
        if _in_code(kept) or (marker["mark"] and not listener):
            kept += marker[0]
        elif marker["other"] or (listener and _speaks(kept) and listener != whisper_to):
            # A whisper in mid-reply ends it too: the whole room would hear it.
            return Cleaned(kept, True, False, whisper_to)
        else:
            whisper_to = listener or whisper_to
            text, position = text[position:].lstrip(" "), 0  # a marker may follow at once
    kept += text[position:].removesuffix(END)
    return Cleaned(kept, whisper_to=whisper_to)


def _acted_whisper(cleaned: Cleaned, rules: Rules) -> Cleaned:
    """An action such as *leans in and whispers to Osric* stays in the text, and counts like the mark."""
    markers, text = markers_for(rules.speaker, rules.people, rules.style), cleaned.text
    for action in _ACTION.finditer(text if "hisper" in text else ""):
        listener, before = markers.listener(action[0]), text[: action.start()]
        if listener and listener != cleaned.whisper_to and not _in_code(before):
            if _speaks(before):
                return replace(cleaned, text=text[: action.end()], ended=True)
            cleaned = replace(cleaned, whisper_to=listener)
    return cleaned


def _speaks(text: str) -> bool:
    return any(map(str.isalnum, _ACTION.sub("", text)))


def _in_code(text: str) -> bool:
    return len(_FENCE.findall(text)) % 2 == 1


def _bubbles(cleaned: Cleaned, final: bool) -> Cleaned:
    text = cleaned.text if final else _MAYBE_MARKDOWN.sub("", cleaned.text, count=1)
    bubbles = [row.strip() for row in _MARKDOWN.sub("", text).split("\n") if row.strip()]
    ended = cleaned.ended or len(bubbles) > MAX_BUBBLES
    return replace(cleaned, text="\n".join(bubbles[:MAX_BUBBLES]), ended=ended)


def _within_limit(cleaned: Cleaned, rules: Rules, final: bool) -> Cleaned:
    text = cleaned.text.lstrip()
    words = [word.end() for word in WORD.finditer(text)]
    tokens = estimate(text)
    fullness = max(len(words) / (rules.words - 1), tokens / rules.tokens)
    if fullness > 1:
        limit = words[rules.words - 2] if len(words) >= rules.words else len(text)
        limit = len(clip(text[:limit], rules.tokens))
        whole = _whole_sentences(text, limit)
        return replace(cleaned, text=_closed(whole or text[:limit].rstrip() + "…"), ended=True)
    if fullness > LIVE_SHARE and not final:
        live = words[: int(rules.words * LIVE_SHARE)][-1]
        live = len(clip(text[:live], int(rules.tokens * LIVE_SHARE)))
        text = max(text[:live], _whole_sentences(text, len(text)), key=len)
    return replace(cleaned, text=text.rstrip())


def _whole_sentences(text: str, limit: int) -> str:
    return text[: max((end.end() for end in SENTENCE_END.finditer(text) if end.end() <= limit), default=0)]


def _closed(text: str) -> str:
    """Closes a code block, a quotation or an *action* that our cut left open."""
    if _in_code(text):
        return text + "\n```"
    text += '"' * (text.count('"') % 2 and "`" not in text)
    return text + "*" if regex.search(r"(?<![\w*])\*[^\s*][^*\n]*\Z", text) and text.count("*") % 2 else text
