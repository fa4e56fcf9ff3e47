"""Gets a speaker's model ready, and the prompt that fits it."""

from engines.base import Engine
from nodes.events import Notice, Status
from nodes.prompt import Prompt
from nodes.state import Context
from nodes.thinking import THINKING_TOKENS
from story.view import View


async def prompt_for(view: View, context: Context) -> Prompt:
    scene = context.chat.scene
    # The narrator and the player borrow the model that spoke last, which the server still has loaded.
    cards = {card.name: card for card in scene.cast}
    spoke = (cards[line.speaker] for line in reversed(view.lines) if line.speaker in cards)
    engine = await engine_for((view.card or next(spoke, scene.cast[0])).model, context)
    return Prompt(view, engine, THINKING_TOKENS if view.card and scene.mind == "full" else 0)


async def engine_for(model: str, context: Context) -> Engine:
    engine = await context.models.ready(model, lambda text: context.emit(Status(text)))
    if engine.notice:
        context.emit(Notice(engine.notice))
    return engine
