"""SillyTavern's data folder: which of its files matter, and its groups and personas."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

from settings.exchange.fields import Fields, given, name, rows, table, text
from settings.exchange.lorebooks import OURS
from settings.exchange.sources import Source
from settings.shelf import Data

Folder = tuple[str, ...]
# The parts of a data folder, and how deep their files lie.
_USED = {
    "characters": 2,
    "worlds": 2,
    "groups": 2,
    "group chats": 2,
    "User Avatars": 2,
    "chats": 3,
    "settings.json": 1,
}
_ORDERS = {1: "list", 2: "manual"}


def sort_out(sources: Sequence[Source]) -> tuple[list[list[Source]], Counter[str]]:
    """The files in lots, one for each user's data folder, and a count of those that are left unopened."""
    held: dict[Folder, set[str]] = defaultdict(set)
    for source in sources:
        for root, part in _roots(source):
            held[root].add(part)
    roots = {
        root for root, parts in held.items() if "characters" in parts and parts - {"characters", "worlds"}
    }
    above = {root[:depth] for root in roots for depth in range(len(root) + 1)}
    programs = {source.path.parts[:-1] for source in sources if source.path.name == "server.js"}
    taverns = roots | (programs & above) | {root[:-1] for root in roots if root[-2:-1] == ("data",)}
    known = above | {(*root, part) for root in roots for part in _USED}
    lots: dict[Folder, list[Source]] = defaultdict(list)
    left = Counter[str]()
    for source in sources:
        folders = [source.path.parts[:depth] for depth in range(len(source.path.parts) + 1)]
        if own := [root for root, _ in _roots(source) if root in roots]:
            lots[own[0]].append(source)
        elif taverns.isdisjoint(folders):
            lots[()].append(source)
        else:
            left["/".join(next((folder for folder in folders if folder not in known), folders[-1]))] += 1
    return list(lots.values()), left


def _roots(source: Source) -> list[tuple[Folder, str]]:
    """The folders of which the file would be a part that we use, and which part."""
    parts = source.path.parts
    return [
        (parts[:-depth], part)
        for part, depth in _USED.items()
        if parts[-depth:][:1] == (part,) and depth <= len(parts)
    ]


def stem(file: object) -> str:
    """A card's or an avatar's file name, as SillyTavern refers to it, without its ending."""
    return PurePosixPath(text(file)).stem


def is_chat(document: Any) -> bool:
    """A header or a message comes first. Our own records count too."""
    first = table(document[0] if isinstance(document, list) and document else document).keys()
    telling = (
        {"mes"},
        {"chat_metadata"},
        {"character_names"},
        {"user_name", "character_name"},
        {OURS, "scene"},
    )
    second = table(document[1] if isinstance(document, list) and len(document) > 1 else None)
    return "mes" in second or ("members" not in first and any(keys <= first for keys in telling))


def is_group(document: Any) -> bool:
    keys = table(document).keys()
    return "members" in keys and bool(keys & {"chats", "chat_id", "activation_strategy", "disabled_members"})


def group_order(group: Data) -> str:
    return _ORDERS.get(Fields(group).count("activation_strategy") or 0, "natural")


def is_settings(document: Any) -> bool:
    """Its `settings.json`, or a backup of its personas."""
    return bool(table(document).keys() & {"power_user", "personas"})


class TavernSettings:
    """The few settings that we use. The rest, with its addresses and keys, is neither read nor kept."""

    def __init__(self, document: Data) -> None:
        self._user = Fields(document.get("power_user"), document)
        self._lore = Fields(Fields(document.get("world_info_settings"), document).get("world_info"))
        self.persona = self._user.text("default_persona") or self._user.text("user_avatar")
        self.books = self._lore.texts("globalSelect")

    def personas(self) -> dict[str, Data]:
        """By their avatars' file names."""
        about = self._user.table("persona_descriptions")
        return {
            avatar: given(name=name(text(called)), description=Fields(about.get(avatar)).text("description"))
            for avatar, called in self._user.table("personas").items()
            if name(text(called))
        }

    def books_of(self, card_stem: str) -> list[str]:
        linked = map(Fields, rows(self._lore.get("charLore")))
        return [
            book for link in linked if link.text("name") == card_stem for book in link.texts("extraBooks")
        ]
