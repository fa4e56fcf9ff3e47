"""Data as TOML text that is pleasant to edit by hand, and that keeps what a hand has added."""

import re
import tomllib
from collections.abc import Mapping, MutableMapping
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import AoT, Array, String, StringType, Trivia

_SHORT = 80
_NEEDS_ESCAPES = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]|'''|'$")
_SPECIAL = re.compile(r'[\x00-\x1f\x7f"\\]')
_ESCAPES = {"\n": r"\n", "\t": r"\t", '"': r"\"", "\\": r"\\"}


def to_toml(data: Mapping[str, Any], old: str = "") -> str:
    """`data`, with the comments and layout of `old` wherever it is unchanged."""
    data = _plain(data)
    # tomlkit reads a large file slowly, and need not read one that no hand has touched.
    if old and old != to_toml(was := tomllib.loads(old)):
        # tomlkit misplaces keys in some layouts, and the data matters more than the comments.
        with suppress(TOMLKitError, ValueError):
            document = tomlkit.parse(old)
            _update(document, was, data)
            if tomllib.loads(text := document.as_string()) == data:
                return text
    return tomlkit.dumps(_styled(data))


def _plain(value: Any) -> Any:
    """TOML has no tuple and no null."""
    if isinstance(value, Mapping):
        return {key: _plain(inner) for key, inner in value.items() if inner is not None}
    return [_plain(inner) for inner in value] if isinstance(value, list | tuple) else value


def _update(table: MutableMapping[str, Any], old: dict[str, Any], new: dict[str, Any]) -> None:
    for key in old.keys() - new.keys():
        del table[key]
    for key, value in new.items():
        if old.get(key) == value:
            continue
        if isinstance(old.get(key), dict) and isinstance(value, dict):
            _update(table[key], old[key], value)
        elif isinstance(table.get(key), AoT) and value and all(isinstance(row, dict) for row in value):
            _update_rows(table[key], old[key], value)
        else:
            table[key] = _styled(value)


def _update_rows(tables: AoT, old: list[dict[str, Any]], new: list[dict[str, Any]]) -> None:
    """Each row takes over the table that is most like it, so comments follow a row that has moved."""
    spare = dict(enumerate(tables))
    heirs: dict[int, int] = {}
    for place, row in enumerate(new):
        if (same := next((at for at in spare if old[at] == row), None)) is not None:
            heirs[place] = same
            del spare[same]
    for place, row in enumerate(new):
        likeness = {at: sum(old[at].get(key) == row[key] for key in row) + (at == place) / 2 for at in spare}
        if place not in heirs and any(likeness.values()):
            heirs[place] = best = max(likeness, key=likeness.__getitem__)
            _update(spare.pop(best), old[best], row)
    rows = [tables[heirs[place]] if place in heirs else _styled(row) for place, row in enumerate(new)]
    del tables[:]
    tables.extend(rows)


def _styled(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _styled(inner) for key, inner in value.items()}
    if isinstance(value, list):
        items = [_styled(inner) for inner in value]
        if all(isinstance(inner, str) for inner in value) and sum(len(inner) + 4 for inner in value) > _SHORT:
            return Array(items, Trivia(), multiline=True)  # at once, since each append takes longer
        return items
    if not isinstance(value, str):
        return value
    # Literal strings show prose as it is, and are read many times faster.
    if (len(value) > _SHORT or "\n" in value) and not _NEEDS_ESCAPES.search(value):
        return String(StringType.MLL, value, f"\n{value}", Trivia())
    # tomlkit's own escapes include TOML 1.1's \e, which tomllib refuses.
    escaped = _SPECIAL.sub(lambda found: _ESCAPES.get(found[0], rf"\u{ord(found[0]):04x}"), value)
    return String(StringType.SLB, value, escaped, Trivia())
