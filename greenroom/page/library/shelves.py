"""Routes that list, read and change the files of the library."""

import asyncio
import base64
import threading
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from starlette.responses import Response

from greenroom.page.library.calls import Call, Json, Stale
from greenroom.page.library.forms import describe_forms
from settings import pictures
from settings.errors import GreenroomError
from settings.files import digest, parse_toml
from settings.shelf import Entry, Shelf


class Edit(BaseModel):
    """A file's new content, as `data` or as `text`, and the version that it was made from."""

    key: str | None = None
    version: str = ""
    data: dict[str, Any] = {}
    text: str | None = None


def shelf_of(call: Call) -> Shelf:
    name = call.request.path_params["shelf"]
    if name not in ("characters", "scenes", "books", "players"):
        raise GreenroomError("The library has no such shelf.")
    return getattr(call.studio.library, name)


def forms(_: Call) -> Json:
    return describe_forms()


def find(call: Call) -> Json:
    found = shelf_of(call).find(call.query("text")[:200])
    count = call.query("count")[:9]
    shown = found[: int(count) if count.isdecimal() else None]
    return {"total": len(found), "entries": [_listed(call, entry) for entry in shown]}


def _listed(call: Call, entry: Entry) -> Json:
    pictured = pictures.is_picture(entry.portrait) or entry.portrait.startswith(pictures.THUMBNAIL)
    return {
        "key": entry.key,
        "name": entry.name,
        "about": entry.about,
        "tags": entry.tags,
        "shipped": entry.shipped,
        "problem": call.studio.discreet(entry.problem),
        "emoji": "" if pictured else call.studio.library.thumbnail(entry.portrait),
        "picture": digest(entry.portrait.encode()) if pictured else "",  # changes with it, for the cache
    }


def portrait(call: Call) -> Response:
    shelf = shelf_of(call)
    thumbnail = call.studio.library.thumbnail(str(shelf.read(call.query("key")).get("portrait", "")), shelf)
    if not thumbnail.startswith(pictures.THUMBNAIL):
        return Response(status_code=404)
    headers = {"Cache-Control": "private, max-age=300", "Cross-Origin-Resource-Policy": "same-origin"}
    return Response(base64.b64decode(thumbnail.partition(",")[2]), media_type="image/webp", headers=headers)


def read(call: Call) -> Json:
    return _item(call, call.query("key"))


def _item(call: Call, name: str) -> Json:
    """A file for the editor. One with a mistake comes as text alone, since no form can be trusted with it."""
    shelf = shelf_of(call)
    key = shelf.key(name)
    path, text = shelf.path(key), shelf.text(key)
    item = {"key": key, "text": text, "version": digest(text.encode()), "shipped": not path.exists()}
    item["file"] = "" if call.host.public else str(path)
    try:
        shelf.check(data := parse_toml(text, path), path)
    except GreenroomError as error:
        return item | {"problem": call.studio.discreet(str(error))}
    faces = [data, data.get("player", {}), *data.get("cast", ())]
    portraits = {face["portrait"] for face in faces if "portrait" in face}
    return item | {
        "data": data,
        "thumbnails": {p: call.studio.library.thumbnail(p, shelf) for p in portraits},
    }


async def save(call: Call) -> Json:
    edit = await call.form(Edit)
    await call.make_room(len(edit.model_dump_json().encode()))
    return await asyncio.to_thread(_save, call, edit)


def _save(call: Call, edit: Edit) -> Json:
    shelf = shelf_of(call)
    with _lock(shelf.folder):
        if edit.key is not None and _current_version(shelf, edit.key) != edit.version:
            raise Stale("The file has changed since this form was opened, so nothing was saved.")
        before = "" if edit.key is None else shelf.text(edit.key)
        key = shelf.save(edit.data, edit.key) if edit.text is None else shelf.save_text(edit.text, edit.key)
        call.studio.library.drop_replaced_pictures(before, shelf.text(key))
        return _item(call, key)


def duplicate(call: Call) -> Json:
    shelf, key = shelf_of(call), call.query("key")
    call.host.allow_upload(call.request, len(shelf.text(key).encode()))
    with _lock(shelf.folder):
        return {"key": shelf.duplicate(key)}


def delete(call: Call) -> Json:
    call.studio.library.delete(shelf_of(call), call.query("key"))
    return {}


async def keep_picture(call: Call) -> Json:
    content, library = await call.body(pictures.MAX_PICTURE_BYTES), call.studio.library
    await call.make_room(len(content))
    name = await asyncio.to_thread(library.keep_picture, content)
    return {"portrait": name, "thumbnail": await asyncio.to_thread(library.thumbnail, name)}


def _current_version(shelf: Shelf, key: str) -> str | None:
    with suppress(GreenroomError):  # deleted meanwhile
        return shelf.version(key)
    return None


@lru_cache(maxsize=1024)
def _lock(_folder: Path) -> threading.Lock:
    """Two tabs must not both pass the check of the version, or both take the same free name."""
    return threading.Lock()
