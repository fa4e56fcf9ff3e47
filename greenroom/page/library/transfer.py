"""Routes that take files in and give files out."""

import asyncio
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

from pydantic import Field, NonNegativeInt, TypeAdapter, ValidationError
from starlette.responses import Response

from greenroom.page.library.calls import Call, Json, Tell
from settings.errors import GreenroomError

if TYPE_CHECKING:
    from settings.exchange.exporting import Export
    from settings.exchange.sources import Source

MAX_FILES = 50_000
MAX_MANIFEST = 20_000_000  # bytes
Manifest = Annotated[list[tuple[str, NonNegativeInt]], Field(max_length=MAX_FILES)]


def limits(call: Call) -> Json:
    return {"public": call.host.public, "max_upload": call.host.max_upload}


async def import_upload(call: Call) -> Response:
    """The body is a row of JSON, `[[name, size], ...]`, and then those files end to end.

    A multipart parser would keep each of a folder's thousands of files open, or in memory.
    """
    folder = tempfile.TemporaryDirectory(prefix="greenroom-")
    upload = Path(folder.name) / "upload"
    try:
        with _receiving(), upload.open("wb") as file:
            async for chunk in call.chunks(call.host.max_upload):
                await asyncio.to_thread(file.write, chunk)
        await call.make_room(upload.stat().st_size)
    except BaseException:
        folder.cleanup()
        raise

    def work(tell: Tell) -> Json:
        from story.importing import import_files

        with folder:
            return asdict(
                import_files(
                    _split(upload),
                    call.studio.library,
                    call.studio.archive,
                    lambda done, total, name: tell({"done": done, "total": total, "file": name}),
                )
            )

    return call.with_progress(lambda tell: asyncio.to_thread(work, tell))


def _split(upload: Path) -> list[Source]:
    """Each file is kept under a number, so that no name from the browser decides where we write."""
    from settings.exchange.sources import Source

    sources = []
    with _receiving(), upload.open("r+b") as file:
        try:
            manifest = TypeAdapter(Manifest).validate_json(file.readline(MAX_MANIFEST))
        except ValidationError:
            raise GreenroomError(f"An import is a list of up to {MAX_FILES:,} files.") from None
        if file.tell() + sum(size for _, size in manifest) != upload.stat().st_size:
            raise GreenroomError("The files did not arrive whole; try again.")
        for number, (name, size) in enumerate(reversed(manifest)):  # so that the upload shrinks as we go
            start = file.seek(-size, os.SEEK_END)
            with (path := upload.with_name(str(number))).open("wb") as part:
                shutil.copyfileobj(file, part)
            file.truncate(start)
            sources.append(Source.at(path, name))
    return sources[::-1]


@contextmanager
def _receiving() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise GreenroomError(f"The files could not be received: {error.strerror}.") from None


def export_item(call: Call) -> Response:
    from settings.exchange import exporting

    library, key = call.studio.library, call.query("key")
    match call.request.path_params["shelf"], call.query("form"):
        case "characters", form:
            return _download(exporting.export_character(library, key, form))
        case "scenes", _:
            return _download(exporting.export_scene(library, key))
        case "books", _:
            return _download(exporting.export_book(library, key))
    raise GreenroomError("There is no such export.")


def export_chat(call: Call) -> Response:
    from greenroom import exports

    chat = call.studio.archive.open(call.query("chat"))  # a copy of its own, since this is another thread
    return _download(exports.export_chat(chat, call.query("form"), private=bool(call.query("private"))))


def _download(export: Export) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(export.name, safe='')}"
    headers = {"Content-Disposition": disposition, "X-Note": quote(export.note)}
    return Response(export.content, media_type=export.media_type, headers=headers)
