"""Greenroom's own TOML files, from somebody else's library or an exported scene."""

from typing import Any

from settings.errors import GreenroomError
from settings.exchange.documents import Toml, parse
from settings.exchange.fields import Fields, table
from settings.exchange.intake import fingerprint
from settings.exchange.lot import Lot
from settings.exchange.report import Imported
from settings.exchange.sources import Source
from settings.library import CATALOGUE
from settings.pictures import is_picture
from settings.shelf import Data, Shelf


def is_scene(document: Any) -> bool:
    return isinstance(document, Toml) and "cast" in document


def is_book(document: Any) -> bool:
    return isinstance(document, Toml) and document.keys() - set(CATALOGUE) == {"name", "lore"}


def is_persona(document: Any) -> bool:
    return isinstance(document, Toml) and "description" in document and "cast" not in document


def is_character(document: Any) -> bool:
    return isinstance(document, Toml) and "cast" not in document


def take_book(lot: Lot, source: Source, data: Data) -> list[Imported]:
    book = lot.library.build_book(data)
    return [Imported("lore", book.name, *_add(lot, lot.library.books, source, data), lore=len(book.lore))]


def take_persona(lot: Lot, source: Source, data: Data) -> list[Imported]:
    player = lot.library.build_player(_relinked(lot, data))
    return [Imported("persona", player.name, *_add(lot, lot.library.players, source, data))]


def take_character(lot: Lot, source: Source, data: Data) -> list[Imported]:
    card = lot.library.build_character(_relinked(lot, data))
    added = _add(lot, lot.library.characters, source, data)
    return [Imported("card", card.name, *added, len(card.greetings), len(card.lore))]


def take_scene(lot: Lot, source: Source, written: Data) -> list[Imported]:
    library, data = lot.library, _relinked(lot, written)
    if isinstance(data["cast"], list):
        data["cast"] = [_relinked(lot, card, library.characters) for card in data["cast"]]
    if "player" in data:
        data["player"] = _relinked(lot, data["player"], library.players)
    scene = library.build_scene(data)
    data = lot.vetted(source, data)
    people = zip(
        [data.get("player", {}), *data["cast"]], [written.get("player", {}), *written["cast"]], strict=True
    )
    files = [(person, _files(lot, source, before)) for person, before in people]

    def belongings(_: str) -> Data:
        player, *cast = (person | _stored(lot, source, fingerprint(person), *own) for person, own in files)
        return {"cast": cast} | ({"player": player} if player else {})

    added = lot.add(library.scenes, source, data, belongings, identity=written)
    greetings = sum(len(card.greetings) for card in scene.cast)
    lore = len(scene.lore) + sum(len(card.lore) for card in scene.cast)
    return [Imported("cast", ", ".join(scene.names), *added, greetings, lore)]


def _add(lot: Lot, shelf: Shelf, source: Source, data: Data) -> tuple[str, bool]:
    if "use" in data:
        raise GreenroomError("Only a scene's cast and player can `use` another file.")
    files = _files(lot, source, data)
    return lot.add(shelf, source, _relinked(lot, data), lambda mark: _stored(lot, source, mark, *files))


def _relinked(lot: Lot, data: Any, shelf: Shelf | None = None) -> Any:
    """With this library's keys for the other's, and without the paths that only meant something there."""
    if not isinstance(data, dict):
        return data
    data = {key: value for key, value in data.items() if key != "original"}
    if is_picture(data.get("portrait")):
        del data["portrait"]
    if shelf and "use" in data:
        data["use"] = lot.find(shelf, [str(data["use"])]) or data["use"]
    if "books" in data:
        data["books"] = [lot.find(lot.library.books, [book]) or book for book in Fields(data).texts("books")]
    return data


def _files(lot: Lot, source: Source, data: Data) -> tuple[Source | None, Source | None]:
    """The portrait and the original card, if they came too."""
    picture = lot.file(source, data["portrait"]) if is_picture(data.get("portrait")) else None
    if is_picture(data.get("portrait")) and not picture:
        lot.warn(source, f"The portrait {data['portrait'][:80]} did not come with it.")
    original = f"originals/{data.get('original')}.json"
    return picture, lot.file(source, original) or lot.file(source, f"../{original}")


def _stored(lot: Lot, source: Source, mark: str, picture: Source | None, original: Source | None) -> Data:
    return lot.portrait(source, picture) | (lot.keep(mark, table(parse(original.read()))) if original else {})
