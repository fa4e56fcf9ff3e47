"""A character, a lore book or a scene from the library, as one file."""

import io
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from settings.errors import GreenroomError
from settings.exchange import cards, png
from settings.exchange.documents import as_json, parse
from settings.exchange.fields import rows, table
from settings.exchange.lorebooks import book_in, is_foreign, write_lore
from settings.exchange.plain import plain_scene
from settings.exchange.sources import Source, Unpacker, zip_of
from settings.library import Library
from settings.pictures import is_picture
from settings.shelf import Data, file_stem
from settings.toml_text import to_toml

CARD_FORMATS = ("png", "json", "charx")


@dataclass(frozen=True)
class Export:
    name: str
    media_type: str
    content: bytes
    note: str = ""  # what was left out


def export_character(library: Library, name: str, form: str = "png") -> Export:
    if form not in CARD_FORMATS:
        raise GreenroomError(f"A character can be exported as {', '.join(CARD_FORMATS)}, but not as {form}.")
    shelf = library.characters
    written, path = shelf.read(name), shelf.path(name)
    shelf.check(written, path)
    character = library.whole(shelf, written, path)
    portrait = Path(character["portrait"]) if is_picture(character.get("portrait")) else None
    card = cards.write_card(
        character, _original(library, character), pictured=bool(portrait) or form != "png"
    )
    file = f"{path.stem}.{form}"
    if form == "json":
        return Export(file, "application/json", as_json(card, 2))
    if form == "charx":
        return Export(
            file, "application/zip", _charx(card, portrait, library.original_path(character.get("original")))
        )
    picture = portrait.read_bytes() if portrait else png.blank(character.get("colour", ""))
    chunks = {"chara": card | cards.V2} | ({"ccv3": card} if cards.is_v3(card) else {})
    return Export(file, "image/png", png.with_cards(picture, chunks))


def export_book(library: Library, name: str) -> Export:
    """As world info, unless it came as a card's book."""
    written, path = library.books.read(name), library.books.path(name)
    library.build_book(written, path)
    original = {} if is_foreign(original := _original(library, written)) else original
    book = write_lore(written.get("lore", []), book_in(original) or {}, world_info=True)
    book["name"] = written["name"]
    document = original | {"data": book} if original.get("spec") == "lorebook_v3" else book
    return Export(f"{path.stem}.json", "application/json", as_json(document, 2))


def export_scene(library: Library, name: str) -> Export:
    """A ZIP of the scene with everything filled in, its pictures, and the cards that its cast came from."""
    written, path = library.scene_source(name)
    library.build_scene(written, path)
    scene = plain_scene(library.whole_scene(written, path))
    scene.pop("original", None)
    files = {}
    for card in scene["cast"]:
        if original := _original(library, card):  # with the edits on top: what was taken out stays out
            files[f"originals/{card['original']}.json"] = as_json(cards.write_card(card, original))
    for place, person in enumerate([scene.get("player", {}), *scene["cast"]]):
        if is_picture(person.get("portrait")):
            picture = Path(person["portrait"])
            person["portrait"] = f"pictures/{place}{picture.suffix}"
            files[person["portrait"]] = png.without_card(picture.read_bytes())
    content = _zip({"scene.toml": to_toml(scene).encode(), **files})
    return Export(f"{file_stem(scene.get('title', '')) or 'scene'}.zip", "application/zip", content)


def _original(library: Library, data: Data) -> Data:
    path = library.original_path(data.get("original"))
    with suppress(FileNotFoundError):
        return table(parse(path.read_bytes())) if path else {}
    return {}


def _charx(card: Data, portrait: Path | None, original: Path | None) -> bytes:
    files = {}
    if original and original.with_suffix(".charx").exists():
        kept = Source.at(original.with_suffix(".charx"))
        with zip_of(kept) as packed:
            members = Unpacker(kept.size, confined=False).members(packed)
            files = {member.name: member.read() for member in members if ".." not in member.path.parts}
    assets = [asset for asset in rows(card["data"].get("assets")) if table(asset)]
    icon = cards.icon_of(card)
    picture = portrait.read_bytes() if portrait else None
    if files.get(cards.embedded_path(icon)) != picture:
        assets = [asset for asset in assets if asset is not icon]
        if portrait and picture:
            files[place := f"assets/icon/images/main{portrait.suffix}"] = picture
            assets.insert(
                0, {"type": "icon", "name": "main", "ext": portrait.suffix[1:], "uri": f"embeded://{place}"}
            )
    data = {"group_only_greetings": []} | card["data"] | {"assets": assets}
    return _zip(
        files | {"card.json": as_json((card if cards.is_v3(card) else card | cards.V3) | {"data": data}, 2)}
    )


def _zip(files: Mapping[str, bytes]) -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()
