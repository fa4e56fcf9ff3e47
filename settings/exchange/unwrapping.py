"""What a file holds, going by its content and never by its name."""

import base64
import re
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from settings.errors import GreenroomError
from settings.exchange import cards, png
from settings.exchange.documents import parse
from settings.exchange.fields import table
from settings.exchange.sources import Source, Unpacker, zip_of
from settings.shelf import Data

CARD_IN_CHARX = "card.json"
_OTHER_PICTURE = re.compile(rb"\xff\xd8\xff|GIF8[79]a|RIFF....WEBP", re.DOTALL)


class Packed(dict[str, Any]):
    """A card that came inside its picture, or in a CHARX."""

    picture: Source | None = None
    charx: bytes = b""


def document_in(source: Source, unpacker: Unpacker) -> Any:
    if source.is_zip():
        return _charx(source, unpacker)
    content = source.read()
    if not (content.startswith(png.SIGNATURE) or _OTHER_PICTURE.match(content)):
        return parse(content)
    if not content.startswith(png.SIGNATURE) or (card := png.card_in(content)) is None:
        raise GreenroomError("It is only a picture, with no character card in it.")
    packed = Packed(table(card))
    packed.picture = Source.of(source.name, content)
    return packed


def picture_in(card: Data) -> Source | None:
    """An icon at a web address is never fetched."""
    if isinstance(card, Packed) and card.picture:
        return card.picture
    start, _, encoded = str(cards.icon_of(card).get("uri")).partition(";base64,")
    with suppress(ValueError):
        return Source.of("icon", base64.b64decode(encoded)) if start.startswith("data:") else None
    return None


def _charx(source: Source, unpacker: Unpacker) -> Packed:
    content = source.read()
    with zip_of(Source.of(source.name, content)) as archive:
        if CARD_IN_CHARX not in archive.namelist():
            raise GreenroomError("It is a ZIP within a folder or a ZIP; import it by itself.")
        files = {member.name: member for member in unpacker.members(archive)}
        card = Packed(table(parse(files[CARD_IN_CHARX].read())))
        path = cards.embedded_path(cards.icon_of(card))
        if icon := files.get(path) or files.get(unquote(path)):
            card.picture = Source.of(icon.name, icon.read())
    card.charx = content if len(files) > 1 + bool(icon) else b""  # the rest can be made again
    return card
