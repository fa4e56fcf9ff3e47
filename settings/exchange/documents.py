"""Bytes as plain data, whether they are JSON, JSON Lines, TOML or YAML."""

import json
import math
import re
from typing import Any

from settings.errors import GreenroomError
from settings.files import MAX_FILE_BYTES, parse_toml

MAX_NESTING = 64
MAX_PARTS = 5_000_000  # commas and opening brackets, which bound the memory that JSON takes
MAX_YAML_BYTES = 2_000_000
_JSON = re.compile(r'\s*(\{|\[\s*[{"\]\d]|\[\s*\[\s*[\[{])')
_TOML = re.compile(r"(?:\s|#.*\n)*+(\[|[\w.\"-]+[ \t]*=)")
_BETWEEN = re.compile(r"[\s\ufeff]*")
_UNSTORABLE = re.compile(r"[\0\ud800-\udfff]")
_TOO_DEEP = f"It is nested more than the limit of {MAX_NESTING} deep."


class Toml(dict[str, Any]):
    """One of Greenroom's own files."""


def parse(content: bytes) -> Any:
    """Several JSON values in a row come as a list."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise GreenroomError(
            "It is not a PNG, a ZIP or UTF-8 text; if it is text, save it as UTF-8."
        ) from None
    if not text.strip():
        raise GreenroomError("It is empty.")
    if (start := text.lstrip()[:3]).startswith(("```", "//", "/*")):
        raise GreenroomError(f"It starts with {start.strip()}; take out the comment or the code fence.")
    if _JSON.match(text):
        return _storable(_json(text))
    toml = _TOML.match(text)
    if len(content) > (limit := MAX_FILE_BYTES if toml else MAX_YAML_BYTES):
        raise GreenroomError(f"It is not JSON, and is larger than the limit of {limit // 10**6} MB.")
    return Toml(_storable(parse_toml(text, "It"))) if toml else _storable(_yaml(text))


def as_json(data: Any, indent: int | None = None) -> bytes:
    return json.dumps(data, ensure_ascii=False, indent=indent).encode(errors="replace")


def _json(text: str) -> Any:
    if sum(map(text.count, ",[{")) > MAX_PARTS:
        raise GreenroomError(f"It has more than the limit of {MAX_PARTS:,} parts.")
    values, at, decoder = [], 0, json.JSONDecoder(strict=False)
    try:
        while (gap := _BETWEEN.match(text, at)) and gap.end() < len(text):
            value, at = decoder.raw_decode(text, gap.end())
            values.append(value)
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}"
        raise GreenroomError(f"It is not valid JSON: {cause}.") from None
    except ValueError:
        raise GreenroomError("It holds a number that is far too long.") from None
    except RecursionError:
        raise GreenroomError(_TOO_DEEP) from None
    return values[0] if len(values) == 1 else values


def _yaml(text: str) -> Any:
    import yaml

    class Loader(yaml.CSafeLoader):
        """Reads every plain value but null as text: a character may be called No, or 007."""

    Loader.yaml_implicit_resolvers = {}
    Loader.add_implicit_resolver("tag:yaml.org,2002:null", re.compile(r"(~|null|Null|NULL|)$"), None)
    try:
        depth = 0
        for event in yaml.parse(text, Loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_NESTING:
                raise GreenroomError(_TOO_DEEP)
            if isinstance(event, yaml.AliasEvent):  # a few can stand for billions of values
                raise GreenroomError("It uses a YAML alias; put a text that starts with * in quotes.")
        return yaml.load(text, Loader)
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:  # the last three from a !!tag
        mark = getattr(error, "problem_mark", None)
        cause = f": {getattr(error, 'problem', '')} at line {mark.line + 1}" if mark else ""
        raise GreenroomError(f"It is not valid JSON, TOML or YAML{cause}.") from None


def _storable(value: Any, depth: int = 0) -> Any:
    """Only what JSON, TOML and any database can hold: no NUL, half an emoji, infinity or date."""
    if isinstance(value, str):
        return _UNSTORABLE.sub("", value)
    if depth > MAX_NESTING:
        raise GreenroomError(_TOO_DEEP)
    if isinstance(value, dict):
        return {_storable(str(key)): _storable(inner, depth + 1) for key, inner in value.items()}
    if isinstance(value, list):
        return [_storable(inner, depth + 1) for inner in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int) else str(value)
