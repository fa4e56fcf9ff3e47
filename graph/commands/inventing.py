"""A cast from a sentence."""

import asyncio

from engines.base import Progress
from graph.commands import chats
from graph.commands.order import Order, command
from graph.studio import Studio
from nodes.events import Info, Status
from nodes.invent import invent
from settings.errors import GreenroomError

MAX_IDEA = 1000  # characters


async def invent_scene(studio: Studio, idea: str, progress: Progress) -> str:
    """Has the default model write a scene, and returns its key in the library."""
    idea = " ".join(idea.split())
    if not 0 < len(idea) <= MAX_IDEA:
        raise GreenroomError(f"Describe the scene in a sentence or two, of at most {MAX_IDEA:,} characters.")
    async with studio.models.admitted(progress):
        scene = await invent(await studio.models.ready("", progress), idea, progress)
    return await asyncio.to_thread(studio.library.scenes.save, scene | {"notes": idea})


@command("/invent IDEA", "make up a scene and its cast from a sentence, save it, and start it")
async def invent_(order: Order, idea: str) -> None:
    await order.take_floor()
    key = await invent_scene(order.studio, idea, lambda text: order.emit(Status(text)))
    await chats.new(order, key)
    order.emit(Info(f"Saved in the library as {key}, with {', '.join(order.chat.scene.names)}."))
