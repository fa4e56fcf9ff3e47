"""Routes that lead to a new chat: from a scene or characters of the library, or from a sentence."""

import asyncio

from pydantic import BaseModel, Field
from starlette.responses import Response

from graph.commands.inventing import invent_scene
from greenroom.page.library.calls import Call, Json, Tell
from settings.library import Library
from settings.scene import MAX_CAST, Scene


class Choice(BaseModel):
    scene: str = ""
    characters: list[str] = Field(default=[], max_length=MAX_CAST)
    persona: str = ""


class Idea(BaseModel):
    text: str


async def play(call: Call) -> Json:
    scene = await asyncio.to_thread(_scene, call.studio.library, await call.form(Choice))
    await call.make_room(len(scene.model_dump_json().encode()))
    return {"chat": call.studio.create(scene).chat.id}


def _scene(library: Library, choice: Choice) -> Scene:
    if not choice.scene:
        return library.build_scene(library.gather(choice.characters, choice.persona))
    player = {"player": {"use": choice.persona}} if choice.persona else {}
    return library.build_scene(library.scenes.read(choice.scene) | player, library.scenes.path(choice.scene))


async def invent(call: Call) -> Response:
    idea = (await call.form(Idea)).text
    call.studio.allow(f"/invent {idea}")

    async def work(tell: Tell) -> Json:
        return {"key": await invent_scene(call.studio, idea, lambda text: tell({"text": text}))}

    return call.with_progress(work)
