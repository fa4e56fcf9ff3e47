"""Commands that change the cast and the scene. Each applies from the next reply."""

import itertools
import re
from typing import Any

from graph.commands.order import Order, command
from nodes.events import Done, Message
from settings.character import fold
from settings.errors import GreenroomError, nearest
from settings.files import validate
from settings.scene import Scene
from story.opening import greet


def _switch(usage: str, summary: str, column: str, on: bool, outcome: str) -> None:
    @command(usage, summary)
    async def switch(order: Order, name: str) -> None:
        name, names = order.chat.scene.member(name).name, getattr(order.chat, column)
        order.chat.update(**{column: sorted(names | {name} if on else names - {name})})
        order.emit(Done(f"{name} {outcome}."))


_switch("/mute NAME", "NAME hears, but is not chosen", "muted", True, "is muted")
_switch("/unmute NAME", "NAME takes part again", "muted", False, "takes part")
_switch("/leave NAME", "NAME neither hears nor speaks", "absent", True, "has left")
_switch("/enter NAME", "NAME comes in, knowing nothing of what was missed", "absent", False, "is here")


@command("/add NAME[: PERSONALITY]", "add a character from the library, or a new one")
async def add(order: Order, argument: str) -> None:
    name, _, personality = (part.strip() for part in argument.partition(":"))
    if personality and fold(name) in _names_used(order) - set(map(fold, order.chat.scene.names)):
        raise GreenroomError(f"{name} was here before, and what they heard goes with the name; pick another.")
    _join(
        order, {"name": name, "personality": personality} if personality else order.studio.library.card(name)
    )


@command("/addmodel MODEL", "add a model as a participant, with no persona")
async def add_model(order: Order, model: str) -> None:
    stem = (
        re.sub(r"(:latest|\.gguf)$", "", order.studio.models.split(model)[1]).split("/")[-1][:56] or "Model"
    )
    taken = _names_used(order)
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    _join(order, {"name": next(name for name in names if fold(name) not in taken), "model": model})


@command("/remove NAME", "take NAME out of the cast; their lines stay")
async def remove(order: Order, name: str) -> None:
    name, data = order.chat.scene.member(name).name, _scene_data(order)
    scene = validate(Scene, {**data, "cast": [card for card in data["cast"] if card["name"] != name]})
    order.chat.recast(scene)
    await order.take_floor()
    order.emit(Done(f"{name} is out of the cast."))


@command("/persona NAME", "play as a persona from the library")
async def persona(order: Order, name: str) -> None:
    player = order.studio.library.build_player({"use": name})
    order.chat.recast(validate(Scene, {**_scene_data(order), "player": player}))
    order.emit(Done(f"You are {player.name}."))


@command("/set [NAME:] KEY = VALUE", "change a key of the scene, such as premise, or of NAME's card")
async def set_(order: Order, argument: str) -> None:
    target, equals, value = argument.partition("=")
    name, _, key = (part.strip() for part in target.rpartition(":"))
    if not equals:
        raise GreenroomError("Write it as /set [NAME:] KEY = VALUE.")
    scene, data = order.chat.scene, _scene_data(order)
    table = data["cast"][scene.cast.index(scene.member(name))] if name else data
    if name and key == "name":
        raise GreenroomError("What a character knows is tied to their name; set `aliases` instead.")
    *path, last = key.split(".")
    for part in path:
        table = table.get(part) if isinstance(table.get(part), dict) else {}
    if last not in table:
        raise GreenroomError(f"There is no key {key[:30]}.{nearest(last, table)}")
    if last in ("emotional", "rational") and not path:
        del table["emotional"], table["rational"]  # the other becomes the rest of 100
    listed = isinstance(table.get(last), list)
    parts = [value] if last.endswith("greetings") else value.split(",")
    table[last] = [part.strip() for part in parts if part.strip()] if listed else value.strip()
    if key == "title":
        order.chat.update(title=value.strip())
    order.chat.recast(validate(Scene, data))
    order.emit(Done(f"Set {key}."))


def _join(order: Order, card: dict[str, Any]) -> None:
    data = _scene_data(order)
    order.chat.recast(validate(Scene, {**data, "cast": [*data["cast"], card]}))
    order.emit(Done(f"{order.chat.scene.names[-1]} has joined."))
    for line in [] if order.conversation.busy else greet(order.chat):
        order.emit(Message.of(line))


def _names_used(order: Order) -> set[str]:
    scene = order.chat.scene
    return set(map(fold, order.chat.transcript.witnesses().union(scene.names, [scene.player.name])))


def _scene_data(order: Order) -> dict[str, Any]:
    return order.chat.written.model_dump(mode="json")
