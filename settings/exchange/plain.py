"""One spelling for each thing in the library, so that two can be compared and one can be written out."""

from typing import Any

from pydantic import BaseModel

from settings.character import Character
from settings.exchange.fields import Fields, given, table
from settings.files import validate
from settings.pictures import is_picture
from settings.scene import Player, Scene
from settings.shelf import Data

WEIGHTS = ("emotional", "rational")


def plain(model: type[BaseModel], data: Data, *, defaults: bool = False) -> Data:
    """`data`, checked. It must have no `use` or `books` left; pictures are not opened."""
    fields = Fields(data)
    aside = given(tags=fields.texts("tags"), notes=fields.text("notes"), original=fields.text("original"))
    aside |= {"portrait": data["portrait"]} if is_picture(data.get("portrait")) else {}
    rest = {key: value for key, value in data.items() if key not in ("tags", "notes", "original", *aside)}
    checked = validate(model, rest)
    result = checked.model_dump(mode="json", exclude_defaults=not defaults)
    if isinstance(checked, Character) and result.keys() & WEIGHTS:  # one alone would imply another pair
        result |= checked.model_dump(include=set(WEIGHTS))
    return result | aside


def without(keys: tuple[str, ...], data: Any) -> Any:
    """`data` with none of these keys, at any depth."""
    if isinstance(data, list):
        return [without(keys, inner) for inner in data]
    return (
        {key: without(keys, inner) for key, inner in data.items() if key not in keys} if table(data) else data
    )


def plain_scene(scene: Data) -> Data:
    rules = plain(Scene, scene | {"cast": [{"name": "Anybody"}], "player": {}})
    people = given(player=plain(Player, scene.get("player", {})))
    return rules | people | {"cast": [plain(Character, card) for card in scene["cast"]]}
