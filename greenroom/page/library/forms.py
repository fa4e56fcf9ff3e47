"""The editor's forms: the wording and layout of `forms.toml`, with the types and defaults of the models."""

from functools import cache
from pathlib import Path
from typing import Any

from pydantic.json_schema import models_json_schema

from settings.files import read_toml
from settings.lore import LoreBook
from settings.scene import Scene

_WIDGETS = {"boolean": "switch", "integer": "number", "number": "number", "array": "lines"}


@cache
def describe_forms() -> dict[str, Any]:
    """For each model, its groups of fields. A key that the layout does not place joins the last group."""
    schemas = models_json_schema([(Scene, "validation"), (LoreBook, "validation")])[1]["$defs"]
    layout = read_toml(Path(__file__).with_name("forms.toml"))
    forms = {}
    for model, schema in schemas.items():
        groups, keys = layout.get(model, [{"fields": {}}]), schema["properties"]
        placed = {key for group in groups for key in group["fields"]}
        groups[-1]["fields"] |= {key: {} for key in keys if key not in placed}
        for group in groups:
            group["fields"] = [
                _field(key, keys.get(key, {})) | {"required": key in schema.get("required", ())} | wording
                for key, wording in group["fields"].items()
            ]
        forms[model] = groups
    return forms


def _field(key: str, schema: dict[str, Any]) -> dict[str, Any]:
    optional = "anyOf" in schema
    schema = schema.get("anyOf", [{}])[0] | schema
    field = {"key": key, "label": key.replace("_", " ").capitalize()}
    field |= {name: schema[name] for name in ("default", "minimum", "maximum", "type") if name in schema}
    if model := schema.get("items", schema).get("$ref"):
        return field | {"widget": "rows" if "items" in schema else "table", "model": model.split("/")[-1]}
    if options := [True, False] if optional and schema["type"] == "boolean" else schema.get("enum"):
        return field | {"widget": "choice", "options": options}
    return field | {"widget": _WIDGETS.get(schema.get("type", ""), "line")}
