"""A folder of TOML files of one kind. The files are the only truth, so a hand edit shows at once."""

import itertools
import os
import re
import unicodedata
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from settings.character import fold
from settings.errors import GreenroomError, nearest
from settings.files import (
    UNSAVED,
    CannotWrite,
    digest,
    parse_toml,
    read_text,
    read_toml,
    write_text,
    write_toml,
)

Data = dict[str, Any]
_ABOUT = ("role", "premise", "personality", "description", "notes", "background")
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d")


@dataclass(frozen=True)
class Entry:
    """What a list shows of a file."""

    key: str  # the file's name without `.toml`
    name: str
    about: str = ""
    tags: tuple[str, ...] = ()
    portrait: str = ""  # as written; `Library.thumbnail` makes it fit for a page
    problem: str = ""  # why the file cannot be read
    shipped: bool = False
    original: str = ""
    words: str = field(default="", repr=False)


@dataclass(frozen=True)
class Shelf:
    folder: Path
    noun: str
    check: Callable[[Data, Path | None], object]  # raises `GreenroomError`
    shipped: Mapping[str, Data] = field(default_factory=dict)
    name_key: str = "name"

    def find(self, text: str = "") -> list[Entry]:
        """The entries that hold every word of `text`, by name; those that match by name come first."""
        own = list(self._own())
        taken = {fold(entry.key) for entry in own}
        shipped = [_describe(key, data) for key, data in self.shipped.items() if key not in taken]
        entries = [*own, *(replace(entry, shipped=True) for entry in shipped)]
        words = [(fold(word), word.casefold()) for word in text.split()]
        found = [e for e in entries if all(plain in e.words or word in e.words for plain, word in words)]
        wanted = fold(text)
        return sorted(found, key=lambda e: (bool(wanted) and wanted not in fold(e.name), e.name.casefold()))

    def key(self, name: str) -> str:
        """The key that is meant by a key or a name."""
        wanted, keys = fold(name), self._keys()
        if name in keys:
            return name
        named = (entry.key for entry in self._own() if fold(entry.name) == wanted)
        shipped = (key for key in self.shipped if key == wanted)
        if key := next(itertools.chain((k for k in keys if fold(k) == wanted), shipped, named), None):
            return key
        hint = nearest(name, [*keys, *self.shipped])
        raise GreenroomError(f"The library has no {self.noun} {name[:80]}.{hint}")

    def path(self, name: str) -> Path:
        return self.folder / f"{self.key(name)}.toml"

    def read(self, name: str) -> Data:
        """As written: `use`, `books` and a portrait's path are not followed."""
        path = self.path(name)
        return read_toml(path) if path.exists() else deepcopy(self.shipped[path.stem])

    def text(self, name: str) -> str:
        """The file itself, even if it is broken."""
        from settings.toml_text import to_toml

        path = self.path(name)
        return read_text(path) if path.exists() else to_toml(self.shipped[path.stem])

    def version(self, name: str) -> str:
        """Given to `save`, this keeps it from overwriting a change that was made in between."""
        return digest(self.text(name).encode())

    def save(self, data: Data, key: str | None = None, version: str = "") -> str:
        """Replaces what is under `key`, keeping its comments, or else adds a file. Returns the key."""
        key = self._checked(data, key, version)
        write_toml(self.folder / f"{key}.toml", data)
        return key

    def save_text(self, text: str, key: str | None = None, version: str = "") -> str:
        key = self._checked(parse_toml(text, "This"), key, version)
        write_text(self.folder / f"{key}.toml", text)
        return key

    def duplicate(self, name: str) -> str:
        data = self.read(name)
        data[self.name_key] = f"{str(data.get(self.name_key, name))[:53]} (copy)"
        key = self.free_key(data)
        write_text(self.folder / f"{key}.toml", self.text(name))
        write_toml(self.folder / f"{key}.toml", data)
        return key

    def delete(self, name: str) -> None:
        """Removes the file alone; `Library.delete` also looks after what depends on it."""
        path = self.path(name)
        if not path.exists():
            raise GreenroomError(f"{name} ships with Greenroom, and cannot be deleted.")
        try:
            path.unlink()
        except OSError as error:
            raise CannotWrite(f"Cannot delete {path}: {error.strerror}.") from None

    def free_key(self, data: Data) -> str:
        """It may be a shipped key, which then gives way to the user's own."""
        stem = file_stem(str(data.get(self.name_key, ""))) or file_stem(self.noun)
        return unused(stem, set(map(fold, self._keys())), "{}-{}")

    def _checked(self, data: Data, key: str | None, version: str) -> str:
        if key and version and version != self.version(key):
            raise GreenroomError(f"{key} has been changed since it was opened; open it again.")
        if "use" in data:
            raise GreenroomError("Only a scene's cast and player can `use` another file.")
        self.check(data, self.folder / UNSAVED)
        return self.free_key(data) if key is None else self.key(key)

    def _keys(self) -> list[str]:
        try:
            names = os.listdir(self.folder)  # noqa: PTH208  (several times quicker)
        except OSError:
            return []
        return sorted(name[:-5] for name in names if name.endswith(".toml") and not name.startswith("."))

    def _own(self) -> Iterator[Entry]:
        for key in self._keys():
            with suppress(OSError):  # deleted meanwhile
                stat = (path := self.folder / f"{key}.toml").stat()
                yield _entry(path, stat.st_mtime_ns, stat.st_size, stat.st_ino)


def file_stem(name: str) -> str:
    """Letters, digits and hyphens only, so that no name can choose a place."""
    stem = "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", fold(name[:200]))))[:50].strip("-")
    return f"{stem}-1" if _WINDOWS_DEVICE.fullmatch(stem) else stem


def unused(name: str, taken: Container[str], form: str = "{} {}") -> str:
    """`name`, numbered if need be. `taken` holds folded names."""
    numbered = (form.format(name[:56], number) for number in itertools.count(2))
    return next(free for free in itertools.chain([name], numbered) if fold(free) not in taken)


@lru_cache(maxsize=20_000)
def _entry(path: Path, *_version: int) -> Entry:
    try:
        return _describe(path.stem, read_toml(path))
    except GreenroomError as error:
        return Entry(path.stem, path.stem, problem=str(error), words=fold(path.stem))


def _describe(key: str, data: Data) -> Entry:
    texts = {name: value for name, value in data.items() if isinstance(value, str)}
    name = texts.get("name") or texts.get("title") or key
    about = next(filter(None, map(texts.get, _ABOUT)), "")
    tags = tuple(map(str, data["tags"])) if isinstance(data.get("tags"), list) else ()
    words = fold(" ".join([key, name, *tags])) + " ".join(texts.get(part, "") for part in _ABOUT).casefold()
    return Entry(
        key,
        name,
        " ".join(about[:300].split()),
        tags,
        texts.get("portrait", ""),
        original=texts.get("original", ""),
        words=words,
    )
