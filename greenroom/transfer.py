"""Import and export by path, for the command line and for Python. Neither loads a model or the graph."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from settings.errors import GreenroomError, nearest
from settings.exchange import exporting
from settings.exchange.exporting import CARD_FORMATS, Export
from settings.exchange.sources import Source, found_at
from settings.home import home, user_path
from settings.library import Library
from story import importing
from story.importing import Progress, Report

if TYPE_CHECKING:
    from story.archive import Archive

_KIND_OF_FORMAT = {"png": "character", "charx": "character", "zip": "scene"}
_KIND_OF_FORMAT |= dict.fromkeys(("md", "html", "jsonl", "provenance"), "chat")


def import_files(*paths: str | Path, progress: Progress = lambda done, total, file: None) -> Report:
    """Imports files, folders and ZIPs. Raises `GreenroomError`, having changed nothing, if none could be."""
    given = list(map(user_path, paths))
    sources = [source for path in given for source in found_at(path)]

    def nearby(depth: int) -> Iterator[Source]:
        for folder in {path.parent for path in given if path.is_file()}:
            with suppress(GreenroomError):
                yield from found_at(folder, depth)

    with ExitStack() as stack:
        return importing.import_files(
            sources, Library(home()), lambda: stack.enter_context(_archive()), progress, nearby
        )


def export(
    name: str, to: str | Path | None = None, *, kind: str = "", format: str = "", private: bool = False
) -> Export:
    """A character, a scene, a lore book or a chat, as a file, which is written if `to` is given.

    The ending of `to` chooses the format, and `kind` is needed only if two things share a name.
    """
    path = user_path(to) if to else None
    if path and not format and not path.is_dir():
        format = "provenance" if path.name.endswith(".provenance.jsonl") else path.suffix[1:].lower()
    format = {"markdown": "md", "htm": "html"}.get(format, format)
    library = Library(home())
    kind = kind or _KIND_OF_FORMAT.get(format) or _kind_of(library, name)
    if kind == "character":
        file = exporting.export_character(library, name, format or CARD_FORMATS[0])
    elif kind == "chat":
        from greenroom.exports import export_chat

        with _archive() as archive:
            file = export_chat(archive.open(name), format or "md", private)
    elif kind == "scene" and format in ("", "zip"):
        file = exporting.export_scene(library, name)
    elif kind == "lore" and format in ("", "json"):
        file = exporting.export_book(library, name)
    else:
        raise GreenroomError(
            f"There is no export of a {kind} as {format}; a scene is a zip, and lore is json."
        )
    if path:
        save(file, path / file.name if path.is_dir() else path)
    return file


def save(file: Export, path: Path, *, overwrite: bool = True) -> None:
    try:
        with path.open("wb" if overwrite else "xb") as target:
            target.write(file.content)
    except OSError as error:
        raise GreenroomError(f"Cannot write {path}: {error.strerror}; name another file.") from None


def _kind_of(library: Library, name: str) -> str:
    shelves = {"character": library.characters, "scene": library.scenes, "lore": library.books}
    for kind, shelf in shelves.items():
        with suppress(GreenroomError):
            shelf.key(name)
            return kind
    with suppress(GreenroomError):
        library.scene_source(name)
        return "scene"
    with _archive() as archive:
        chats = [chat.id for chat in archive.find()]
    if name not in chats:
        known = [*chats, *(entry.key for shelf in shelves.values() for entry in shelf.find())]
        raise GreenroomError(f"There is no character, scene, lore book or chat {name}.{nearest(name, known)}")
    return "chat"


@contextmanager
def _archive() -> Iterator[Archive]:
    from story.archive import Archive
    from story.database import open_database

    database = open_database(home())
    try:
        yield Archive(database, home())
    finally:
        database.dispose()
