"""Adds imported things to a library: never twice, never over another, and so that it can be undone."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import chain
from pathlib import Path

from pydantic import BaseModel

from settings.character import Character, fold
from settings.errors import GreenroomError
from settings.exchange.plain import plain, plain_scene, without
from settings.files import digest, write_bytes, write_toml
from settings.library import Library
from settings.lore import LoreBook
from settings.scene import Player
from settings.shelf import Data, Shelf

# These depend on the library or the machine, and say nothing of what a thing is.
_INCIDENTAL = ("portrait", "original", "books", "model")


def fingerprint(data: object) -> str:
    return digest(json.dumps(without(_INCIDENTAL, data), sort_keys=True).encode())


class Intake:
    def __init__(self, library: Library) -> None:
        self.library = library
        self._undo: list[Callable[[], object]] = []
        self._indexes: dict[str, dict[str, list[str]]] = {}
        self._known: dict[tuple[str, str], str] = {}

    def add(self, shelf: Shelf, data: Data, mark: str, belongings: Callable[[], Data]) -> tuple[str, bool]:
        """The key, and whether it is new. `belongings` stores its other files, and gives the keys to them."""
        index, name = self._index(shelf), fold(str(data.get(shelf.name_key, "")))
        # It was imported before, and may have been edited since; or it is an export of something here.
        contents = cache(lambda: self._contents(shelf, data) or "faulty")
        same = (key for key in index[name] if self._contents_of(shelf, key) == contents())
        if key := next(chain(index[f"#{mark}"], same), None):
            return key, False
        key = shelf.free_key(data)
        path = shelf.folder / f"{key}.toml"
        self._known.pop((shelf.noun, key), None)  # of a file that was taken back
        self._creating(path)
        write_toml(path, data | belongings() | {"original": mark})
        for names in (index[f"#{mark}"], index[name]):
            names.append(key)
            self.on_failure(names.pop)
        return key, True

    def named(self, shelf: Shelf, name: str) -> str | None:
        """The key of the user's own that has this name."""
        own = (key for key in self._index(shelf)[fold(name)] if (shelf.folder / f"{key}.toml").exists())
        return next(own, None)

    def keep_picture(self, content: bytes) -> str:
        return self.library.keep_picture(content, self.write)

    def on_failure(self, undo: Callable[[], object]) -> None:
        self._undo.append(undo)

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        start = len(self._undo)
        try:
            yield
        except BaseException:
            while len(self._undo) > start:
                with suppress(Exception):  # undo all that can be, and report the first fault
                    self._undo.pop()()
            raise

    def write(self, path: Path, content: bytes) -> None:
        if not path.exists():
            self._creating(path)
            write_bytes(path, content)

    def _creating(self, path: Path) -> None:
        for folder in (path.parent.parent, path.parent):
            if not folder.exists():
                self.on_failure(folder.rmdir)
        self.on_failure(path.unlink)

    def _index(self, shelf: Shelf) -> dict[str, list[str]]:
        """Keys by folded name, and by `#` and fingerprint."""
        if shelf.noun not in self._indexes:
            index = self._indexes[shelf.noun] = defaultdict(list)
            for entry in sorted(shelf.find(), key=lambda entry: (len(entry.key), entry.key)):
                if not entry.problem:
                    index[fold(entry.name)].append(entry.key)
                    index[""] += [entry.key] if entry.name == entry.key else []  # it may have no name
                    index[f"#{entry.original}"].append(entry.key)
        return self._indexes[shelf.noun]

    def _contents_of(self, shelf: Shelf, key: str) -> str:
        if (place := (shelf.noun, key)) not in self._known:
            self._known[place] = self._contents(shelf, shelf.read(key))
        return self._known[place]

    def _contents(self, shelf: Shelf, data: Data) -> str:
        library, data = self.library, without(("portrait",), data)
        with suppress(GreenroomError, LookupError, TypeError, AttributeError):  # a faulty file equals nothing
            if shelf.noun == library.scenes.noun:
                return fingerprint(plain_scene(library.whole_scene(data)))
            models: dict[str, type[BaseModel]] = {library.books.noun: LoreBook, library.players.noun: Player}
            model = models.get(shelf.noun, Character)
            return fingerprint(plain(model, library.whole(shelf, data)))
        return ""
