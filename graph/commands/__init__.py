"""The chat commands, the same in the page, the terminal and the API. Importing a module registers its own."""

from contextlib import suppress

from graph.commands import speaking, takes, casting, minds, chats, inventing  # isort: skip  (as in /help)
from graph.commands.order import COMMANDS, Order, command
from nodes.events import Info
from settings.errors import GreenroomError, nearest

__all__ = [
    "COMMANDS",
    "MAX_LINE",
    "Order",
    "casting",
    "chats",
    "inventing",
    "minds",
    "perform",
    "speaking",
    "takes",
]

MAX_LINE = 20_000


async def perform(order: Order, text: str) -> None:
    text = text.replace("\r\n", "\n").replace("\0", "").strip().encode(errors="replace").decode()
    if len(text) > MAX_LINE:
        raise GreenroomError(f"That line has {len(text):,} characters, and the limit is {MAX_LINE:,}.")
    if not text:
        return
    order.studio.allow(text)
    with suppress(GreenroomError):  # the chat was deleted elsewhere; /new and /open must still work
        order.chat.refresh()
    if not text.startswith("/") or text.startswith("//"):
        await speaking.say(order, text.removeprefix("/"))
        return
    name, *rest = text.split(maxsplit=1)
    if name.lower() not in COMMANDS:
        raise GreenroomError(f"There is no command {name[:30]}.{nearest(name, COMMANDS)}")
    await COMMANDS[name.lower()].run(order, "".join(rest))


@command("/help", "list these commands")
async def help_(order: Order, _: str) -> None:
    width = max(len(known.usage) for known in COMMANDS.values())
    order.emit(Info("\n".join(f"{known.usage:<{width}}  {known.summary}" for known in COMMANDS.values())))
