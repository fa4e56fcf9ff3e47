"""The files that somebody hands over: loose, in a folder or in a ZIP. Nothing is unpacked to disk."""

import io
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from settings.errors import GreenroomError

MAX_BYTES = 100_000_000  # of one file, unless it is a ZIP
MAX_FILES = 200_000
MAX_DEPTH = 32
MAX_RATIO = 20  # ZIPs may unpack to this many times their size, plus an allowance
ALLOWANCE = 200_000_000
VISITOR_ALLOWANCE = 20_000_000
_CLUTTER = ("node_modules", "__MACOSX", ".git", ".DS_Store", "Thumbs.db")


@dataclass(frozen=True)
class Source:
    name: str  # with its folders, parted by "/"
    size: int
    opener: Callable[[], IO[bytes]]

    @classmethod
    def of(cls, name: str, content: bytes) -> Source:
        return cls(_tidy(name), len(content), partial(io.BytesIO, content))

    @classmethod
    def at(cls, path: Path, name: str | None = None) -> Source:
        if not _is_file(path):
            raise GreenroomError(f"There is no file or folder {path}.")
        return cls(_tidy(name or path.name), path.stat().st_size, lambda: path.open("rb"))

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.name)

    def read(self) -> bytes:
        if self.size > MAX_BYTES:
            raise GreenroomError(f"It is larger than the limit of {MAX_BYTES // 10**6} MB.")
        with _reading(), self.opener() as file:
            return file.read(self.size)

    def is_zip(self) -> bool:
        """Some cards are a JPEG with a ZIP after it."""
        with _reading(), self.opener() as file:
            start = file.read(2)
            return start == b"PK" or (start == b"\xff\xd8" and zipfile.is_zipfile(file))


def found_at(path: Path, depth: int = MAX_DEPTH) -> list[Source]:
    """A file, or the files down to `depth` folders below a folder."""
    if not os.path.isdir(path):  # noqa: PTH112
        return [Source.at(path)]
    sources, top = [], path.resolve()
    for folder, folders, names in os.walk(top):
        within = Path(folder).relative_to(top)
        folders[:] = sorted(name for name in folders if name not in _CLUTTER and len(within.parts) < depth)
        files = (within / name for name in sorted(names) if name not in _CLUTTER)
        sources += [Source.at(top / file, f"{top.name}/{file}") for file in files if _is_file(top / file)]
        _check_count(len(sources))
    return sources


class Unpacker(ExitStack):
    """Opens ZIPs, and keeps count of what they unpack to, those within others included."""

    def __init__(self, packed: int, *, confined: bool) -> None:
        super().__init__()
        self._limit = VISITOR_ALLOWANCE + 2 * packed if confined else ALLOWANCE + MAX_RATIO * packed
        self._unpacked = 0

    def members(self, archive: zipfile.ZipFile) -> list[Source]:
        files = [info for info in archive.infolist() if not info.filename.endswith("/")]
        _check_count(len(files))
        if self._unpacked + (size := sum(info.file_size for info in files)) > self._limit:
            raise GreenroomError(f"It unpacks to more than the limit of {self._limit // 10**6} MB.")
        self._unpacked += size
        # The other methods unpack without a bound, whatever size is stated.
        if any(info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for info in files):
            raise GreenroomError("This ZIP is packed in an unusual way; unpack it, and import the folder.")
        sources = (
            Source(_tidy(info.filename), info.file_size, partial(archive.open, info)) for info in files
        )
        return [source for source in sources if not set(source.path.parts).intersection(_CLUTTER)]


@contextmanager
def zip_of(source: Source) -> Iterator[zipfile.ZipFile]:
    with ExitStack() as stack:
        with _reading():
            archive = stack.enter_context(zipfile.ZipFile(stack.enter_context(source.opener())))
        yield archive


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise GreenroomError(f"It cannot be read: {error.strerror or error}.") from None
    except zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OverflowError:
        raise GreenroomError("The ZIP is damaged, cut short or locked with a password.") from None


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113  (Path's own raises on an odd name or a closed folder)


def _check_count(files: int) -> None:
    if files > MAX_FILES:
        raise GreenroomError(f"There are more than the limit of {MAX_FILES:,} files.")


def _tidy(name: str) -> str:
    printable = "".join(letter if letter.isprintable() or ord(letter) > 0xDFFF else " " for letter in name)
    return "/".join(PurePosixPath(printable.replace("\\", "/").lstrip("/")).parts[-MAX_DEPTH:]) or "file"
