"""Whom one line speaks to, and whom it only speaks about."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

from . import cues
from .names import Mention, mentions
from .text import ends, fold
from .types import Member

_REACH = 80  # characters read on each side of a name
_CROWD = 4  # answers to "you all"


class _Sign(IntEnum):
    """Only a line's firmest sign counts: "*nods at Osric* Mara, a drink" is said to Mara."""

    NONE = 0
    HINT = 1
    CLEAR = 2


@dataclass(frozen=True)
class Reading:
    to: tuple[str, ...]  # in the order named
    about: frozenset[str]
    crowd: int  # how many answers "you all" or "you two" asks for
    asks: bool  # there is a question near the end
    asks_you: bool  # the last sentence is a question to whoever is listening
    says_you: bool
    greets: bool


def _sign(text: str, names: list[Mention]) -> _Sign:
    start, end, ordinary = names[0].start, names[-1].end, names[-1].ordinary
    # The ellipses stand in for cut text, so that a cut never reads as the start or end of the line.
    before = text[:start] if start <= _REACH else "…" + text[start - _REACH : start]
    after = text[end : end + _REACH] + "…" * (end + _REACH < len(text))
    if cues.CALLS.match(before):
        return _Sign.CLEAR
    if cues.POSSESSIVE.match(after) or cues.DESCRIBED.match(after) or cues.INTRODUCED.match(before):
        return _Sign.NONE
    opens, closes = cues.OPENS.match(before), cues.CLOSES.match(after)
    if opens and closes:
        return _Sign.HINT if cues.THANKS.match(before) and not after.startswith(",") else _Sign.CLEAR
    if opens and cues.ASKS.match(after) and not ordinary:
        return _Sign.CLEAR
    if cues.FACES.match(before) or (cues.INVITES.match(before) and cues.OPINION.match(after)):
        return _Sign.HINT
    if ordinary:
        return _Sign.HINT if opens and cues.QUESTION_WORD.match(after) else _Sign.NONE
    if cues.GREETS.match(before) or (opens and cues.GOES_ON.match(after)):
        return _Sign.CLEAR
    if (opens and cues.TOPIC.match(after)) or (closes and cues.TRAILS.match(before)):
        return _Sign.HINT
    return _Sign.NONE


def _lists(text: str, found: list[Mention]) -> Iterator[list[Mention]]:
    """Names that stand together, as in "Mara, Osric and Tilly"."""
    first = 0
    for i, mention in enumerate(found, 1):
        if i == len(found) or not cues.LINK.fullmatch(text, mention.end, found[i].start):
            yield found[first:i]
            first = i


def _signs(text: str, names: list[Mention]) -> list[tuple[_Sign, str]]:
    """A list is addressed as a whole, or else by the name that a comma splits off either end."""
    options = [names]
    if len(names) > 1:
        if cues.COMMA.fullmatch(text, names[0].end, names[1].start):
            options.append(names[:1])
        if cues.COMMA.fullmatch(text, names[-2].end, names[-1].start):
            options.append(names[-1:])
    sign, chosen = max(((_sign(text, option), option) for option in options), key=lambda pair: pair[0])
    return [(sign, mention.name) for mention in chosen]


def _masked(text: str, found: list[Mention]) -> str:
    """Hides the names, so that the dot in "llama3.2" ends no sentence. "Will" may be needed as a word."""
    for _, start, end, ordinary in found:
        if not ordinary:
            text = text[:start] + cues.MASK * (end - start) + text[end:]
    return text


@lru_cache(maxsize=512)
def _read(cast: tuple[Member, ...], text: str, player: str) -> Reading:
    text = fold(text)
    found = mentions(cast, text, player)
    text = _masked(text, found)
    signs = [sign for names in _lists(text, found) for sign in _signs(text, names)]
    firmest = max([_Sign.HINT, *(sign for sign, _ in signs)])
    to = tuple(dict.fromkeys(name for sign, name in signs if sign == firmest))
    about = {m.name for m in found if not m.ordinary}
    edges, tail = ends(text, 300), text[-200:]
    return Reading(
        to=to,
        about=frozenset(about.difference(to)),
        crowd=2 if cues.BOTH.search(edges) else _CROWD if cues.EVERYONE.search(edges) else 0,
        asks="?" in tail[-_REACH:],
        asks_you=bool((last := cues.LAST_QUESTION.match(tail)) and cues.YOU.search(last["question"])),
        says_you=bool(cues.YOU.search(tail)),
        greets=bool(cues.HELLO.search(tail)),
    )


def read(cast: Sequence[Member], text: str, player: str = "") -> Reading:
    return _read(tuple(cast), text, player)


def named(cast: Sequence[Member], text: str) -> list[str]:
    """The available members whom `text` speaks to, in order."""
    available = {member.name for member in cast if member.available}
    return [name for name in read(cast, text).to if name in available]
