"""A line's words as a voice should say them."""

import regex

from settings.scene import Scene
from story.line import Kind
from story.words import sentences

EMPHASIS_WORDS = 3
LONGEST = 300  # characters; a longer sentence is said in parts

_CODE = regex.compile(r"```.*?(?:```|$)", regex.DOTALL)
_STARRED = regex.compile(r"(?<![\w*])\*(?![\s*])([^*\n]+)(\*(?!\*)|\Z)")
_NOT_WORDS = regex.compile(
    r"\]\([^()\s]*\)|https?://\S+|</?[a-zA-Z][^<>]*>|^[ \t]*(?:[-+>]|#+)[ \t]|[*`~\[\]]|(?<!\w)_+|_+(?!\w)"
    r"|[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}\ufe0f\u20e3]\u200d?",
    regex.MULTILINE,
)
_PART = regex.compile(rf"\S.{{0,{LONGEST - 1}}}(?!\S)|\S{{1,{LONGEST}}}")


def acted(scene: Scene, kind: Kind) -> bool:
    return kind != "narrator" and scene.style != "panel"


def utterances(text: str, *, acted: bool, finished: bool = True) -> list[str]:
    """The sentences to say. Of a line still being written, only those that more text cannot change.

    Where a line is `acted`, *an action between stars* is for the eye alone.
    """
    text = _CODE.sub("\n", text)
    if acted:
        text = _STARRED.sub(lambda starred: _unless_an_action(starred, finished), text)
    found = sentences(_NOT_WORDS.sub("", text).replace("|", " ") + ("" if finished else "_"))
    whole = (" ".join(sentence.split()) for sentence in (found if finished else found[:-1]))
    return [part for sentence in whole for part in _PART.findall(sentence) if regex.search(r"[^\W_]", part)]


def _unless_an_action(starred: regex.Match[str], finished: bool) -> str:
    """Emphasis is a few words inside a sentence."""
    before, after = starred.string[: starred.start()].rstrip(" "), starred.string[starred.end() :].lstrip(" ")
    if not finished and not after:
        return ""  # too soon to tell
    inside = before[-1:].isalnum() or after[:1].islower() or after[:1] in tuple(",?!.")
    return starred[1] if inside and len(starred[1].split()) <= EMPHASIS_WORDS else "\n"
