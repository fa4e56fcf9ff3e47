"""TOML files in, validated models out, with mistakes reported by line and key; and files out, whole."""

import os
import re
import tempfile
import tomllib
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from settings.errors import GreenroomError

MAX_FILE_BYTES = 20_000_000
UNSAVED = "(unsaved)"  # stands for a file's name where only its folder is known
# tomllib's time and memory grow with the square of the number of a key's parts.
_DEEP_KEY = re.compile(r"""[\n\[{,](?:[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\.){200}""")
Key = Sequence[str | int]


class Strict(BaseModel):
    """A misspelt key is an error: ignoring it could, say, leave a secret out of a card."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)


class CannotWrite(GreenroomError):
    """The fault is the disk's, and not the data's."""


def read_text(path: Path) -> str:
    try:
        _check_size(path, path.stat().st_size)
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise GreenroomError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise GreenroomError(f"{path} is not UTF-8 text; save it as UTF-8.") from None


def read_toml(path: Path) -> dict[str, Any]:
    return parse_toml(read_text(path), path)


def parse_toml(text: str, name: Path | str) -> dict[str, Any]:
    if _DEEP_KEY.search(f"\n{text}"):
        raise GreenroomError(f"{name} has a key that is nested too deep.")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise GreenroomError(f"{name} is not valid TOML: {error}.") from None


def write_toml(path: Path, data: Mapping[str, Any]) -> None:
    """Makes the file hold `data` and nothing else. Its comments and layout stay."""
    from settings.toml_text import to_toml

    old = read_text(path) if path.exists() else ""
    parse_toml(old, path)  # a hand edit that is half done must not be lost
    write_text(path, to_toml(data, old))


def write_text(path: Path, text: str) -> None:
    content = text.encode(errors="replace")
    _check_size(path, len(content))
    write_bytes(path, content)


def write_bytes(path: Path, content: bytes) -> None:
    """A reader finds the old file or the new one, never a part. Only its owner may read it."""
    try:
        path.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        handle, draft = tempfile.mkstemp(dir=path.parent, suffix=".tmp")
        try:
            with os.fdopen(handle, "wb") as file:
                file.write(content)
            Path(draft).replace(path)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise CannotWrite(f"Cannot write {path}: {error.strerror}.") from None


def digest(content: bytes) -> str:
    return blake2b(content, digest_size=12).hexdigest()


def _check_size(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise GreenroomError(f"{path} is larger than the limit of {MAX_FILE_BYTES // 10**6} MB.")


def validate[Model: BaseModel](model: type[Model], data: Any, path: Path | None = None) -> Model:
    """`data` as a `model`. `path` is the file that it came from, if any."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        # A misspelt key also leaves the right one missing; the misspelling is the cause.
        first = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        plain = {
            "extra_forbidden": "there is no such key",
            "missing": "this key is required",
            "tuple_type": 'this must be a list: ["a", "b"], or tables headed [[like.this]]',
        }
        problem = plain.get(first["type"], first["msg"].removeprefix("Value error, "))
        raise mistake(path, first["loc"], problem) from None


def mistake(path: Path | None, key: Key, problem: str) -> GreenroomError:
    where = [f"{path}, line {line_of(path, key)}"] if path and path.is_file() else []
    if names := ".".join(part for part in key if isinstance(part, str)):
        where.append(f"key '{names}'")
    ending = "" if problem.endswith((".", "?")) else "."
    return GreenroomError(f"In {', '.join(where) or 'the scene'}: {problem}{ending}")


def line_of(path: Path, key: Key) -> int:
    """The line of `key`, or of the table that lacks it: the first at which the file so far holds it."""
    rows = path.read_text(encoding="utf-8-sig").split("\n")

    def depth(last_row: int) -> int:
        for end in range(last_row, len(rows)):
            with suppress(tomllib.TOMLDecodeError):  # it ends inside a value of several lines
                return _depth(tomllib.loads("\n".join(rows[: end + 1])), key)
        return 0

    return 1 + bisect_left(range(len(rows)), depth(len(rows) - 1), key=depth)


def _depth(data: Any, key: Key) -> int:
    try:
        return 1 + _depth(data[key[0]], key[1:])
    except LookupError, TypeError:
        return 0
