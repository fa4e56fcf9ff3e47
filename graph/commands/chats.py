"""Commands for the saved chats."""

from datetime import datetime

from graph.commands.order import Order, command
from graph.conversation import Conversation
from nodes.events import Done, Info, Message

OPENING_LINES = 10


@command("/new [SCENE]", "start another chat, from a scene's name or file, or from NAME+NAME")
async def new(order: Order, scene: str) -> None:
    await _move(order, order.studio.create(order.studio.library.scene(scene)))


@command("/afresh [SCENE]", "the same, with no memories of you from other chats")
async def afresh(order: Order, scene: str) -> None:
    await _move(order, order.studio.create(order.studio.library.scene(scene), afresh=True))


@command("/chats [TEXT]", "list the saved chats, or those that hold TEXT")
async def chats(order: Order, text: str) -> None:
    found = order.studio.archive.find(text)
    rows = (
        f"{chat.id}  {datetime.fromtimestamp(chat.updated):%Y-%m-%d %H:%M}  {chat.title}" for chat in found
    )
    order.emit(Info("\n".join(rows) or "No chat holds that."))


@command("/open CHAT", "go to a saved chat")
async def open_(order: Order, chat_id: str) -> None:
    await _move(order, order.studio.open(chat_id))


@command("/rename TITLE", "rename this chat")
async def rename(order: Order, title: str) -> None:
    order.chat.update(title=" ".join(title.split())[:200])
    order.emit(Done(f"Renamed to {order.chat.title}."))


@command("/delete CHAT", "delete a chat for good, with the memories made in it")
async def delete(order: Order, chat_id: str) -> None:
    studio = order.studio
    await studio.delete(chat_id)
    order.emit(Done(f"Deleted chat {chat_id}."))
    if chat_id == order.chat.id:
        await _move(order, studio.latest())


async def _move(order: Order, conversation: Conversation) -> None:
    await order.take_floor()
    order.conversation.stand_down()
    order.conversation = conversation
    for line in conversation.chat.transcript.branch[-OPENING_LINES:]:
        order.emit(Message.of(line))
