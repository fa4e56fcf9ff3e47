"""Values as other programs save them: absent, null, or a number written as text."""

import json
import math
import re
import unicodedata
from contextlib import suppress
from typing import Any

from settings.errors import GreenroomError

_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_DECIMAL_COMMA = re.compile(r",(?=\d{1,2}$)")


class Fields:
    """Looks in each table in turn, for each of a field's spellings."""

    def __init__(self, *tables: Any) -> None:
        self._tables = [table for table in tables if isinstance(table, dict)]

    def get(self, *keys: str) -> Any:
        return self._found(keys)[1]

    def table(self, *keys: str) -> dict[str, Any]:
        return table(self.get(*keys))

    def text(self, *keys: str) -> str:
        """Within one table, an empty spelling gives way to another."""
        holder = next((held for held in self._tables if any(held.get(key) is not None for key in keys)), {})
        return next(filter(None, (text(holder.get(key)) for key in keys)), "")

    def name(self, *keys: str) -> str:
        return name(self.text(*keys))

    def texts(self, *keys: str, commas: bool = False) -> list[str]:
        value = self.get(*keys)
        if isinstance(value, str) and commas:
            value = value.split(",")
        return list(filter(None, map(text, rows(value) if isinstance(value, list | dict) else [value])))

    def number(self, *keys: str, least: float = -1e15, most: float = 1e15) -> float | None:
        key, value = self._found(keys)
        if isinstance(value, str):
            value = _DECIMAL_COMMA.sub(".", value.strip().removesuffix("%")) or None
        if value is None:
            return None
        with suppress(ValueError, TypeError, OverflowError):
            if not math.isnan(float(value)):
                return min(most, max(least, float(value)))
        raise GreenroomError(f"Its {key} must be a number, and is {str(value)[:40]!r}.")

    def count(self, *keys: str, least: int = 0, most: int = 10**6) -> int | None:
        value = self.number(*keys, least=least, most=most)
        return None if value is None else round(value)

    def flag(self, *keys: str) -> bool | None:
        key, value = self._found(keys)
        if isinstance(value, str) and value.strip().lower() in _FLAGS:
            return _FLAGS[value.strip().lower()]
        try:
            return None if (number := self.number(*keys)) is None else bool(number)
        except GreenroomError:
            raise GreenroomError(f"Its {key} must be true or false, and is {str(value)[:40]!r}.") from None

    def _found(self, keys: tuple[str, ...]) -> tuple[str, Any]:
        for held in self._tables:
            for key in keys:
                if held.get(key) is not None:
                    return key, held[key]
        return "", None


def text(value: Any) -> str:
    if isinstance(value, str):
        return value.replace("\r\n", "\n").replace("\r", "\n").strip()
    if isinstance(value, list):
        return "\n".join(filter(None, map(text, value)))
    return "" if value in (None, {}) or isinstance(value, bool) else json.dumps(value, ensure_ascii=False)


def name(value: str) -> str:
    return unicodedata.normalize("NFC", " ".join(_CONTROL.sub(" ", value[:1000]).split()))[:60].strip()


def table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def rows(value: Any) -> list[Any]:
    """A list, which JavaScript programs also write as an object."""
    return value if isinstance(value, list) else list(table(value).values())


def given(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value not in (None, "", [], {})}
