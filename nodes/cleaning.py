"""Turns what a model has written so far into what may be shown.

`clean` is a function of the whole text, so the way a stream was split into chunks cannot matter. While
more may come, it holds back any ending that could still turn out to be a label or a tag.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import regex

from engines.tokens import clip, estimate
from settings.character import Face
from settings.scene import NARRATOR, Style
from story.words import SENTENCE_END, WORD

MAX_BUBBLES = 3
LIVE_SHARE = 0.6  # past this share of the limit a sentence is shown only once it is known to fit

_END = "\0"  # marks a text that is finished, so that patterns can tell it from one that has paused
_TAG = "(?:think|thinking|thought|reasoning)"
_REASONING = regex.compile(rf"<{_TAG}>.*?(?:</{_TAG}>|\Z)", regex.DOTALL | regex.IGNORECASE)
REASONING_END = regex.compile(rf"</{_TAG}>", regex.IGNORECASE)
_ANY_TAG = regex.compile(rf"</?{_TAG}>", regex.IGNORECASE)
_FENCE = regex.compile(r"^ *```", regex.MULTILINE)
_MARKDOWN = regex.compile(
    r"^ *(?:#+|[-*•>]) +|(?<![\w*])\*+(?=[^\s*])|(?<=[^\s*])\*+(?![\w*])|`+", regex.MULTILINE
)
_MAYBE_MARKDOWN = regex.compile(r"(?:^[ #•>-]+|[ *]+)+\Z", regex.MULTILINE | regex.REVERSE)


@dataclass(frozen=True)
class Rules:
    speaker: str
    people: tuple[Face, ...]  # everybody in the scene, the player included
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
    text = without_reasoning(raw).replace("\r", "").replace(_END, "")
    if not final and (tag := _ANY_TAG.search(text, partial=True)):
        text = text[: tag.start()]
    cleaned = _own_words(text.lstrip(), rules, final)
    if rules.style == "banter":
        cleaned = _bubbles(cleaned, final or cleaned.ended)
    return _within_limit(cleaned, rules, final or cleaned.ended)


def _own_words(text: str, rules: Rules, final: bool) -> Cleaned:
    """Strips the speaker's labels, and ends where somebody else's line begins."""
    markers, names = _markers(rules.speaker, rules.people)
    text += _END * final
    kept, whisper_to, position = "", None, 0
    while marker := markers.search(text, position, partial=not final):
        kept += text[position : marker.start()]
        if marker.partial:
            return Cleaned(kept, whisper_to=whisper_to)
        position = marker.end()
        in_code = len(_FENCE.findall(kept)) % 2 and not marker["skip"]
        listener = names.get((marker["to"] or "").casefold())
        if in_code:
            kept += marker[0]
        elif marker["skip"]:
            return Cleaned(kept, True, not kept.strip(), whisper_to)
        elif marker["other"] or (listener and kept.strip() and listener != whisper_to):
            # A whisper in mid-reply ends it too: the whole room would hear it.
            return Cleaned(kept, True, False, whisper_to)
        else:
            whisper_to = listener or whisper_to
            text, position = text[position:].lstrip(" "), 0  # a marker may follow at once
    kept += text[position:].removesuffix(_END)
    return Cleaned(kept, whisper_to=whisper_to)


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
    """Closes an *action* or a quotation that our cut left open."""
    text += '"' * (text.count('"') % 2 and "`" not in text)
    return text + "*" if regex.search(r"(?<![\w*])\*[^\s*][^*\n]*\Z", text) and text.count("*") % 2 else text


@lru_cache(maxsize=64)
def _markers(speaker: str, people: tuple[Face, ...]) -> tuple[regex.Pattern[str], dict[str, str]]:
    """A pattern for labels, whispers and passes, and the full name for each way of naming somebody."""
    speaker_last = sorted(people, key=lambda face: face.name == speaker)
    parts = {
        part: face.name for face in speaker_last for part in face.name.casefold().split() if len(part) > 2
    }
    names = parts | {
        form.casefold(): face.name for face in speaker_last for form in (*face.aliases, face.name)
    }

    def any_of(forms: list[str]) -> str:
        return "(?fi:" + "|".join(regex.escape(form) for form in sorted(forms, key=len, reverse=True)) + ")"

    own = any_of([speaker, *(form for form, name in names.items() if name == speaker)])
    others = any_of([form for form, name in names.items() if name != speaker] or [r"\0"])
    label = (
        rf"(?:#+ )?[*_\[]{{0,2}}(?:(?:{own}|Assistant)|(?P<other>{others}|{NARRATOR}|User))[*_\]]{{0,2}}"
        rf"(?: ?\((?:(?i:whisper\w* to )(?P<to>{others})|[^()\n]{{1,30}})\))?[*_]{{0,2}}"
    )
    colon = r"[:：](?:\*\*|__|[*_](?=[\s\0]))?(?=[^*_/)]|[*_][^\s*_])"
    # In mid-row, "Osric: where were you?" is speech to him; only a capital or a quote opens his line.
    inline = rf"(?<=[.!?…\"”*] |[。！？]){label}{colon}(?= ?[\p{{Lu}}\p{{Lo}}\"“*])"
    whisper = (
        rf"(?:^{own} )?[(\[*](?i:(?:{own} |I )?whisper\w* to )"
        rf"(?P<to>{others})[^()\[\]*\n]{{0,30}}[)\]*]"
        r"(?:[:：]|(?=[^:：]))"
    )
    skip = r"(?P<skip>[*`]{0,2}(?i:<skip ?/?>|\[skip\])|\ASKIP\.?\s*\0)"
    return regex.compile(rf"^[ \t]*{label}{colon}|{inline}|{whisper}|{skip}", regex.MULTILINE), names
