"""For each kind of file, how to tell it and how it enters the library."""

from collections.abc import Callable
from typing import Any

from settings.errors import GreenroomError
from settings.exchange import cards, configs, own_files, tavern
from settings.exchange.fields import Fields, given, name, table
from settings.exchange.lorebooks import OURS, book_in, read_lore
from settings.exchange.lot import Lot
from settings.exchange.report import Imported
from settings.exchange.sources import Source
from settings.exchange.unwrapping import Packed, picture_in
from settings.scene import MAX_CAST
from settings.shelf import Data, Shelf

Reader = Callable[[Lot, Source, Any], list[Imported]]


def take_book(lot: Lot, source: Source, document: Data) -> list[Imported]:
    book = table(book_in(document))
    lore = read_lore(book)
    if lore and not any(entry["content"] or "keys" in entry for entry in lore):
        raise GreenroomError("Its `entries` have neither content nor keys, so they are not lore.")
    data: Data = {"name": Fields(book).name("name") or name(source.path.stem) or "Lore"} | given(lore=lore)
    # The name is usually the file's, and a second download of a file has another.
    added = lot.add(
        lot.library.books, source, data, lambda mark: lot.keep(mark, table(document) or book), identity=lore
    )
    return [Imported("lore", data["name"], *added, lore=len(lore))]


def take_card(lot: Lot, source: Source, card: Data) -> list[Imported]:
    data, fields, stem = cards.read_card(card, source.path.stem), cards.fields_of(card), source.path.stem
    if cards.is_newer(card):
        lot.warn(source, "The card's format is newer than V3; its new fields are kept, but not used.")
    if not cards.name_in(card):
        lot.warn(source, "The card has no name, so the file's is used.")
    world = Fields(fields.table("extensions")).texts("world")
    saved = given(**data, books=lot.books([*world, *lot.settings.books_of(stem)]))
    # SillyTavern plays that file, and lets the card's copy go stale. Our own cards may hold more than a copy.
    if lot.find(lot.library.books, world) and OURS not in fields.table("extensions"):
        saved.pop("lore", None)
    picture = None if "portrait" in data else _picture(lot, source, card, data["name"])
    assets = {".charx": card.charx} if isinstance(card, Packed) and card.charx else {}

    def belongings(mark: str) -> Data:
        return lot.portrait(source, picture) | lot.keep(mark, card, assets)

    key, new = lot.add(lot.library.characters, source, saved, belongings, identity=given(**data))
    if not new and picture and not lot.has_picture(picture):
        lot.warn(source, f"You have this card as {key}, but not this picture; the editor can set it.")
    greetings, lore = len(data.get("greetings", ())), len(data.get("lore", ()))
    return [Imported("card", data["name"], key, new, greetings, lore)]


def take_bots(lot: Lot, source: Source, document: Data) -> list[Imported]:
    bots = configs.read_bots(document)
    keys = [
        _take_person(lot, lot.library.characters, source, bot, bot["name"], lot.picture_naming(bot["name"]))[
            0
        ]
        for bot in bots
    ]
    scene = _gathered(lot, source, keys) | {"style": "banter", "order": "list"}
    added = lot.add(lot.library.scenes, source, scene, identity=bots)
    return [Imported("cast", ", ".join(bot["name"] for bot in bots), *added)]


def take_personas(lot: Lot, source: Source, document: Data) -> list[Imported]:
    lot.settings = tavern.TavernSettings(document)
    if not (personas := lot.settings.personas()):
        raise GreenroomError("It has no personas, and its other settings are not imported.")
    found = []
    for avatar, data in personas.items():
        picture = lot.file(source, f"User Avatars/{avatar}")
        added = _take_person(lot, lot.library.players, source, data, tavern.stem(avatar), picture)
        found.append(Imported("persona", data["name"], *added))
    return found


def take_group(lot: Lot, source: Source, document: Data) -> list[Imported]:
    group, shelf = Fields(document), lot.library.characters
    found = {file: lot.find(shelf, [tavern.stem(file)], tavern.stem(file)) for file in group.texts("members")}
    missing = ", ".join(file for file, key in found.items() if not key)[:300]
    if not any(found.values()):
        raise GreenroomError(
            f"None of this group's cards is here or in the library ({missing or 'it has none'})."
        )
    if missing:
        lot.warn(source, f"These cards of the group are missing: {missing}.")
    muted = {found.get(file) for file in group.texts("disabled_members")}
    keys = [key for key in found.values() if key]
    scene = _gathered(lot, source, sorted(keys, key=muted.__contains__) if len(keys) > MAX_CAST else keys)
    scene |= given(
        title=" ".join(group.text("name").split())[:200],
        premise=Fields(group.get("chat_metadata")).text("scenario"),
        order=tavern.group_order(document),
        muted=[c.get("name") or shelf.read(c["use"])["name"] for c in scene["cast"] if c["use"] in muted],
        books=lot.books(lot.settings.books),
    )
    lot.groups |= dict.fromkeys([*group.texts("chats"), *group.texts("chat_id")], scene)
    identity = [group.text("id"), group.text("name"), list(found)]
    added = lot.add(
        lot.library.scenes, source, scene, lambda mark: lot.keep(mark, document), identity=identity
    )
    return [Imported("cast", scene["title"], *added)]


def _picture(lot: Lot, source: Source, card: Data, called: str) -> Source | None:
    unpacked = cards.embedded_path(cards.icon_of(card))  # in what was a CHARX
    return picture_in(card) or lot.file(source, unpacked) or lot.picture_of(source.path.stem, called)


def _take_person(
    lot: Lot, shelf: Shelf, source: Source, data: Data, file: str, picture: Source | None
) -> tuple[str, bool]:
    return lot.add(shelf, source, data, lambda _: lot.portrait(source, picture), file=file)


def _gathered(lot: Lot, source: Source, keys: list[str]) -> Data:
    keys = list(dict.fromkeys(keys))
    if len(keys) > MAX_CAST:
        lot.warn(source, f"A scene holds {MAX_CAST} characters; the others are only in the library.")
    return lot.library.gather(keys[:MAX_CAST], lot.persona)


# Each may refer to those before it, so they are taken in this order.
READERS: dict[Reader, Callable[[Any], bool]] = {
    own_files.take_book: own_files.is_book,
    own_files.take_persona: own_files.is_persona,
    take_book: lambda document: book_in(document) is not None,
    take_personas: tavern.is_settings,
    own_files.take_character: own_files.is_character,
    take_card: cards.is_card,
    take_bots: configs.is_bots_config,
    take_group: tavern.is_group,
    own_files.take_scene: own_files.is_scene,
}
