"""The card in a PNG's text chunks. No pixel is decoded, which is what makes a large import quick."""

import base64
import io
import struct
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from PIL import Image, ImageOps, PngImagePlugin

from settings import pictures
from settings.errors import GreenroomError
from settings.exchange.documents import as_json, parse

SIGNATURE = b"\x89PNG\r\n\x1a\n"
MAX_CHUNKS = 100_000
_KEYWORDS = ("ccv3", "chara")  # the first wins
_END = 12  # bytes of the last chunk


def card_in(content: bytes) -> Any:
    """None for a plain picture."""
    stream = PngImagePlugin.PngStream(file := io.BytesIO(content))
    found = {keyword: chunk for keyword, *chunk in _chunks(content) if keyword in _KEYWORDS}
    if not found:
        return None
    kind, start, length = found[min(found, key=_KEYWORDS.index)]
    try:
        file.seek(start)
        stream.call(kind, start, length)
        [text] = stream.im_text.values()
        return parse(text.encode() if text.lstrip().startswith("{") else base64.b64decode(text + "=="))
    except (OSError, ValueError, SyntaxError, GreenroomError) as error:
        raise GreenroomError(f"The card in this picture is damaged. {str(error).rstrip('.')}.") from None


def without_card(content: bytes) -> bytes:
    if not content.startswith(SIGNATURE):
        return content
    kept = (chunk for keyword, *chunk in _chunks(content) if keyword not in _KEYWORDS)
    return SIGNATURE + b"".join(content[start - 8 : start + length + 4] for _, start, length in kept)


def with_cards(picture: bytes, cards: Mapping[str, Any]) -> bytes:
    if not picture.startswith(SIGNATURE):
        with pictures.opened(picture) as other:
            picture = _saved(ImageOps.exif_transpose(other).convert("RGBA"))
    picture = without_card(picture)
    file = io.BytesIO()
    for keyword, card in cards.items():
        PngImagePlugin.putchunk(file, b"tEXt", keyword.encode() + b"\0" + base64.b64encode(as_json(card)))
    return picture[:-_END] + file.getvalue() + picture[-_END:]


def blank(colour: str) -> bytes:
    """For a character who has no picture."""
    with suppress(ValueError):
        return _saved(Image.new("RGB", (400, 600), colour))
    return blank("slategrey")


def _saved(picture: Image.Image) -> bytes:
    picture.save(file := io.BytesIO(), "png")
    return file.getvalue()


def _chunks(content: bytes) -> list[tuple[str, Any, Any, Any]]:
    """Each chunk's keyword if it is text, its kind, and where its data starts and how long it is."""
    stream = PngImagePlugin.ChunkStream(file := io.BytesIO(content))
    file.seek(len(SIGNATURE))
    chunks: list[tuple[str, Any, Any, Any]] = []
    with suppress(SyntaxError, struct.error):  # the card may stand before the damage
        while not chunks or chunks[-1][1] != b"IEND":
            if len(chunks) > MAX_CHUNKS:
                raise GreenroomError(f"The picture has more than the limit of {MAX_CHUNKS:,} chunks.")
            kind, start, length = stream.read()
            keyword = file.read(6).partition(b"\0")[0] if kind in (b"tEXt", b"zTXt", b"iTXt") else b""
            chunks.append((keyword.decode("latin-1").lower(), kind, start, length))
            file.seek(start + length + 4)
    return chunks
