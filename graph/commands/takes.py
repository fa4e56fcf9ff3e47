"""Commands that move about the transcript tree. None of them destroys a line."""

from dataclasses import replace

from graph import plans
from graph.commands.order import Order, command, count, only_id, split_id
from nodes.events import Done, Inspection, Message
from nodes.state import Turn
from settings.errors import GreenroomError
from story.chat import is_hidden
from story.line import Line
from story.opening import greet


@command("/retry [#ID]", "another take of the last reply, or of that one")
async def retry(order: Order, argument: str) -> None:
    line_id = only_id(argument)
    order.line(line_id)
    await order.take_floor()
    line, chat = order.line(line_id), order.chat
    if is_hidden(line):
        raise GreenroomError(f"Line #{line.id} is hidden from the cast; /edit changes it.")
    if line.kind != "player":
        await order.play([Turn(_again(order, line), "was asked for another take")])
    elif line_id is not None:
        raise GreenroomError(f"Line #{line_id} is your own; /edit changes it.")
    elif line.whisper:  # the reply never came
        answer = chat.next_line(order.present("".join(line.listeners)), "character", whisper_to=line.speaker)
        await order.play([Turn(answer, "was whispered to")])
    else:
        await order.play(plans.answers(chat))


@command("/continue", "have the last reply go on")
async def continue_(order: Order, _: str) -> None:
    line = order.line(None)
    if order.conversation.busy or line.kind != "character" or line.status != "complete" or is_hidden(line):
        raise GreenroomError("Only a character's complete reply can be continued; use /retry or /edit.")
    await order.play([Turn(_again(order, line), "was asked to go on", continues=line)])


def _again(order: Order, line: Line) -> Line:
    """A blank line in the same place, for those of its witnesses who are still here."""
    if line.kind == "character":
        order.present(line.speaker)
    return replace(line, text="", witnesses=line.witnesses.intersection(order.chat.present))


@command("/take [N or #ID]", "flip to the last line's next take, its Nth, or any line's branch")
async def take(order: Order, argument: str) -> None:
    transcript = order.chat.transcript
    if argument.startswith("#"):
        chosen = transcript.line(only_id(argument) or 0)
    else:
        takes = transcript.takes(last := order.line(None))
        chosen = takes[count(argument, (takes.index(last) + 1) % len(takes) + 1, len(takes)) - 1]
    await order.take_floor()
    transcript.go_to(transcript.tip(chosen.id))
    takes = transcript.takes(chosen)
    order.emit(Done(f"Take {takes.index(chosen) + 1} of {len(takes)}. {chosen.speaker}: {chosen.text}"))
    for line in greet(order.chat):
        order.emit(Message.of(line))


@command("/edit [#ID] TEXT", "reword the last line, or that one; the lines after it stay")
async def edit(order: Order, argument: str) -> None:
    line_id, text = split_id(argument)
    if not text:
        raise GreenroomError("Write it as /edit [#ID] TEXT.")
    line_id = order.line(line_id).id  # before a reply that is cut short becomes the last line
    await order.take_floor()
    order.emit(Message.of(order.chat.transcript.revise(order.line(line_id), text)))


@command("/undo", "step back one line")
async def undo(order: Order, _: str) -> None:
    await order.take_floor()
    line = order.line(None)
    order.chat.transcript.go_to(line.parent_id)
    order.emit(Done(f"Took back {line.speaker}'s line; /redo restores it."))


@command("/branch #ID", "go back to that line, and go on from there")
async def branch(order: Order, argument: str) -> None:
    line = order.chat.transcript.line(only_id(argument) or 0)
    await order.take_floor()
    order.chat.transcript.go_to(line.id)
    order.emit(Done(f"Back at {line.speaker}'s line #{line.id}; /redo restores what followed."))


@command("/redo", "return to the end of this branch")
async def redo(order: Order, _: str) -> None:
    await order.take_floor()
    transcript = order.chat.transcript
    transcript.go_to(transcript.tip(transcript.head))
    order.emit(Done("At the end of this branch."))


@command("/history", "the current branch")
async def history(order: Order, _: str) -> None:
    for line in order.chat.transcript.branch:
        order.emit(Message.of(line))


@command("/inspect [#ID]", "a reply's thoughts, model, timings and exact prompts")
async def inspect(order: Order, argument: str) -> None:
    line, transcript = order.line(only_id(argument)), order.chat.transcript
    if not (calls := transcript.calls(line)):
        raise GreenroomError(f"Line #{line.id} was not written by a model.")
    order.emit(Inspection(line.id, transcript.thoughts([line]).get(line.id, {}), calls))
