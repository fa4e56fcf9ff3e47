"""Commands that look into a character's mind, and correct it."""

import asyncio

from graph.commands.order import Order, command, only_id, split_id
from nodes.events import Done, Mind, Recalled, Status
from settings.errors import GreenroomError
from story.feelings import feelings_over_time
from story.view import view_for

FEELINGS_SHOWN = 40
IMAGINED_SHOWN = 200


@command("/recall NAME: QUESTION", "the ten lines that NAME recalls for it")
async def recall(order: Order, argument: str) -> None:
    name, question = order.name_and_text(argument, "/recall")
    chat, conversation = order.chat, order.conversation
    view = view_for(chat, chat.next_line(chat.scene.member(name).name, "character"))
    order.emit(Status("Bringing the index up to date"))
    await conversation.upkeep.index()
    ids = await asyncio.to_thread(conversation.context.recall.search, question, view.lines)
    order.emit(Recalled(ids, [f"{line.speaker}: {line.text}" for line in map(chat.transcript.line, ids)]))


@command("/mind NAME", "NAME's feelings, memories of you, and what they have imagined")
async def mind(order: Order, name: str) -> None:
    chat = order.chat
    name = chat.scene.member(name).name
    memories = view_for(chat, chat.next_line(name, "character")).memories
    notes = {note.text: note for note in (*memories, *chat.notes.latest(name, "imagined", IMAGINED_SHOWN))}
    feelings = [state.model_dump() for state in feelings_over_time(chat.notes, name, FEELINGS_SHOWN)]
    order.emit(Mind(name, feelings, list(notes.values())))


@command("/correct #ID TEXT", "reword a memory or an imagined detail")
async def correct(order: Order, argument: str) -> None:
    note_id, text = split_id(argument)
    if note_id is None or not text:
        raise GreenroomError("Write it as /correct #ID TEXT.")
    order.chat.notes.change(note_id, text=text)
    order.emit(Done("Corrected."))


@command("/pin #ID", "keep a memory in every prompt")
async def pin(order: Order, argument: str) -> None:
    order.chat.notes.change(only_id(argument) or 0, pinned=True)
    order.emit(Done("Pinned."))


@command("/unpin #ID", "let it come up only when it matters")
async def unpin(order: Order, argument: str) -> None:
    order.chat.notes.change(only_id(argument) or 0, pinned=False)
    order.emit(Done("Unpinned."))


@command("/forget #ID", "delete a memory or an imagined detail")
async def forget(order: Order, argument: str) -> None:
    order.chat.notes.delete(only_id(argument) or 0)
    order.emit(Done("Forgotten."))
