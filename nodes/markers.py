"""The ways a model marks who is speaking, to whom, or that it passes."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import regex

from settings.character import Face
from settings.scene import NARRATOR, Style

END = "\0"  # follows a text that is finished, so that patterns can tell it from one that has paused
_COLON = r"[:：](?:\*\*|__|[*_](?=[\s\0]))?(?=[^*_/)]|[*_][^\s*_])"
_SKIP = r"(?P<skip>[*`]{0,2}(?i:<skip ?/?>)|\A(?:SKIP\.?|(?i:\[skip\]))\s*\0)"
# A model that echoes its prompt would read its card and thoughts out to the room.
_PRIVATE_HEADINGS = ("Secret, which you guard", "Unspoken", "True of you")
_CARD_HEADINGS = ("Personality", "Background")
_WHISPER = regex.compile(r"\bwhisper\w*\b.*?\bto (?!\w*self\b)(?:the |@)?(.+)", regex.IGNORECASE)


@dataclass(frozen=True)
class Markers:
    # Matches a label, with `other` set if it is not the speaker's; a whisper's `mark`; or a `skip`.
    # `aside` is what stood in brackets.
    pattern: regex.Pattern[str]
    names: dict[str, str]  # the full name for each way of naming somebody else
    player: str

    def listener(self, aside: str) -> str | None:
        """Whom `aside` whispers to. If that is nobody we know, it is safest that only the player hears."""
        if not (whisper := _WHISPER.search(aside)):
            return None
        named = regex.match(rf"{_any_of(self.names)}\b", whisper[1])
        return self.names.get(named[0].casefold(), self.player) if named else self.player


@lru_cache(maxsize=64)
def markers_for(speaker: str, people: tuple[Face, ...], style: Style) -> Markers:
    """`people` ends with the player."""
    # In a panel, "Plan:" or "User:" opens an ordinary row, so only whole names count.
    loosely = style != "panel"
    names: dict[str, str] = {}
    for forms in (_loose_forms, _full_forms)[not loosely :]:
        for face in sorted(people, key=lambda face: face.name == speaker):
            names |= dict.fromkeys(map(str.casefold, forms(face)), face.name)
    others = {form: name for form, name in names.items() if name != speaker}
    own = _any_of([speaker, *names.keys() - others.keys()])
    strangers = [NARRATOR, *_PRIVATE_HEADINGS, *("User", "You", *_CARD_HEADINGS) * loosely]
    anybody_else = "|".join([_any_of(others), *strangers])
    label = (
        rf"(?:#+ |> )?[*_\[]{{0,2}}(?:{own}|Assistant|(?P<other>{anybody_else}))[*_\]]{{0,2}}"
        rf"(?: ?\((?P<aside>(?:(?!<SKIP)[^()\n]){{1,80}})\))?[*_]{{0,2}}{_COLON}"
    )
    # In mid-row, "Osric: where were you?" is speech to him; only a capital or a quote opens his line.
    inline = rf"(?<=[.!?…\"”*] |[。！？]){label}(?= ?[\p{{Lu}}\p{{Lo}}\"“*])"
    mark = (
        rf"(?P<mark>(?:^{own} )?(?P<wrap>[*_]{{0,2}})[(\[](?P<aside>(?i:whisper)[^()\[\]\n]{{1,100}})[)\]]"
        r"(?P=wrap)(?:[:：](?=[\s\S])|(?=[^:：])))"
        r"|(?P<mark>^(?P<aside>(?i:whisper\w* to )[^:.\n]{1,60}):)"
    )
    pattern = regex.compile(rf"^[ \t]*{label}|{inline}|{mark}|{_SKIP}", regex.MULTILINE)
    return Markers(pattern, others, people[-1].name)


def _full_forms(face: Face) -> list[str]:
    return [
        face.name,
        *face.aliases,
        *[f"{face.name}, {face.role}", f"{face.role} {face.name}"] * bool(face.role),
    ]


def _loose_forms(face: Face) -> list[str]:
    title = face.role.split()[-1:]
    parts = [part for part in face.name.split() if len(part) > 2]
    return [*parts, *title, *(f"{word} {face.name}" for word in title), *[face.role] * bool(face.role)]


def _any_of(forms: Iterable[str]) -> str:
    longest_first = sorted(forms, key=len, reverse=True)
    return f"(?fi:{'|'.join(map(regex.escape, longest_first)) or '(?!)'})"
