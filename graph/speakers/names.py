"""What each member can be called, and where those names stand in a line."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from .text import UNSPACED, fold
from .types import Member

TITLES = "mr|mrs|ms|miss|mister|dr|prof|sir|dame|lady|lord|madam|master|senor|senora|herr|frau|st|old|young"
_NOT_A_NAME = re.compile(
    f"{TITLES}|the|an|of|and|in|on|at|to|de|del|della|der|den|di|da|du|la|le|el|al|van|von|bin|ibn|jr|sr|"
    "no|you|me|my|latest|instruct|chat|بن|ابو|عبد"
)
# Names that are also words need firmer signs: "Will you help?", "Hope you slept", "I know you will."
_ORDINARY = re.compile(
    "will|may|hope|mark|grant|bill|pat|sue|rob|bob|jack|chase|drew|miles|art|ray|rose|dawn|joy|faith|grace|"
    "june|april|august|summer|autumn|winter|rain|storm|ash|sky|river|frank|rich|max|chance|guy|man|can|bet|"
    "love|wish|honey|page|penny|sage|hunter|guard|cook|judge|guide|nurse|scout|spy|king|red|black|white|one"
)
_LETTER = rf"[^\W_{UNSPACED}]"
_INSIDE = re.compile(f"(?<={_LETTER}){_LETTER}")  # the middle of a word, in a script with spaces
_MOST = 48  # names read in one line, half from each end, which bounds the work on a huge one


class Mention(NamedTuple):
    name: str
    start: int
    end: int
    ordinary: bool  # spelt like a common word


def _parts(name: str) -> Iterator[str]:
    for word in re.split(r"[\s,\"()・·]+", name):
        yield word.strip(".'")
        for piece in re.split(r"[-:/_]", word):
            yield piece.strip(".'")
            yield re.split(r"\d", piece)[0]  # llama3.2 answers to llama
    if re.fullmatch("[\u3400-\u9fff\uac00-\ud7a3]{3,4}", name):  # family and given name, unspaced
        yield from (name[:2], name[-2:])
    yield name.replace(" ", "")


def _roles(role: str) -> Iterator[str]:
    for phrase in re.split(r"[,;/(]| and ", role):
        phrase = re.sub(r"^(?:the|an?) ", "", phrase.strip(" .)"))
        yield phrase
        yield re.split(r" (?:of|at|in|on|for|from|to|who|with) ", phrase)[0].rpartition(" ")[2]


def _distinctive(form: str) -> bool:
    return len(form) > 1 and form[0].isalpha() and not _NOT_A_NAME.fullmatch(form)


@lru_cache(maxsize=32)
def _index(cast: tuple[Member, ...], player: str) -> tuple[re.Pattern[str], dict[str, str]]:
    """A pattern for every form of address, and whose each one is."""
    ranks = [
        [(fold(m.name), m.name) for m in cast],
        [(fold(alias), m.name) for m in cast for alias in m.aliases],
        [(part, m.name) for m in cast for part in _parts(fold(m.name)) if _distinctive(part)],
        [(role, m.name) for m in cast for role in _roles(fold(m.role)) if _distinctive(role)],
        [(part, player) for part in (fold(player), *_parts(fold(player))) if _distinctive(part)],
    ]
    claims: dict[str, set[str]] = {}
    for rank in ranks:
        found = defaultdict(set)
        for form, name in rank:
            found[form].add(name)
        claims = found | claims  # the higher rank keeps a form
    owners = {form: min(names) for form, names in claims.items() if form and len(names) == 1}
    forms = "|".join(map(re.escape, sorted(owners, key=len, reverse=True))) or "(?!)"
    # Only the right edge is in the pattern: one that opens with literals is searched much faster.
    return re.compile(rf"(?:{forms})(?!{_INSIDE.pattern}|[.:]\d)"), owners


def mentions(cast: Sequence[Member], folded: str, player: str) -> list[Mention]:
    pattern, owners = _index(tuple(cast), player)
    found = [match for match in pattern.finditer(folded) if not _INSIDE.match(folded, match.start())]
    del found[_MOST // 2 : -_MOST // 2]
    return [Mention(owners[match[0]], *match.span(), bool(_ORDINARY.fullmatch(match[0]))) for match in found]
