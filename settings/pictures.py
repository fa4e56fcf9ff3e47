"""Portraits: checking a picture, and making the thumbnail that a chat carries."""

import base64
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from settings.errors import GreenroomError

if TYPE_CHECKING:
    from PIL.Image import Image

PICTURES = (".png", ".jpg", ".jpeg", ".webp", ".gif")
THUMBNAIL = "data:image/webp;base64,"
MAX_PIXELS = 64_000_000
MAX_PICTURE_BYTES = 50_000_000


def is_picture(name: object) -> bool:
    return isinstance(name, str) and name.lower().endswith(PICTURES)


@contextmanager
def opened(content: bytes) -> Iterator[Image]:
    """The picture, of which only the header has been read so far."""
    from PIL import Image

    if len(content) > MAX_PICTURE_BYTES:
        raise GreenroomError(f"The picture is larger than the limit of {MAX_PICTURE_BYTES // 10**6} MB.")
    too_many = GreenroomError(f"The picture has more than the limit of {MAX_PIXELS // 10**6} million pixels.")
    try:
        with warnings.catch_warnings(action="ignore"):
            picture = Image.open(io.BytesIO(content), formats=("PNG", "JPEG", "WEBP", "GIF"))
        with picture:
            if picture.width * picture.height > MAX_PIXELS:
                raise too_many
            yield picture
    except Image.DecompressionBombError:
        raise too_many from None
    except OSError, SyntaxError, ValueError, IndexError:
        raise GreenroomError("The picture is damaged, or is not a PNG, JPEG, WebP or GIF.") from None


def suffix_of(content: bytes) -> str:
    """The ending that a picture's file should have. Checks it too: a PNG by its checksums, which is quick."""
    with opened(content) as picture:
        (picture.verify if picture.format == "PNG" else picture.load)()
        return f".{picture.format}".lower().replace("mpo", "jpeg")


def thumbnail(path: Path) -> str:
    try:
        return _thumbnail(path, path.stat().st_mtime_ns)
    except OSError, ValueError:
        raise GreenroomError(f"The picture {path} is missing.") from None


@lru_cache(maxsize=2048)
def _thumbnail(path: Path, _changed: int) -> str:
    from PIL import ImageOps

    small = io.BytesIO()
    with path.open("rb") as file, opened(file.read(MAX_PICTURE_BYTES + 1)) as picture:
        upright = ImageOps.exif_transpose(picture).convert("RGBA")
        ImageOps.fit(upright, (96, 96), centering=(0.5, 0.2)).save(small, "webp")
    return THUMBNAIL + base64.b64encode(small.getvalue()).decode()
