"""The supervisor graph: choose a speaker, run their subgraph, save the line, and go again."""

import asyncio
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime

from graph.character import write
from graph.curtain import Curtain
from graph.plans import MAX_TURNS
from nodes.events import Message, Started
from nodes.state import Context, Take, Turn
from settings.errors import GreenroomError
from story.chat import whispered
from story.line import Status
from story.transcript import Backstage


class Run(TypedDict, total=False):
    plan: Iterator[Turn]  # lazy, so that each choice sees the lines before it
    turn: Turn | None


async def choose(state: Run) -> Run:
    return {"turn": next(state["plan"], None)}


async def anyone(state: Run) -> Literal["speak", "__end__"]:
    return "speak" if state["turn"] else "__end__"


async def speak(state: Run, runtime: Runtime[Context]) -> None:
    turn, take = state["turn"], Take()
    assert turn
    curtain = Curtain(runtime.context.chat, runtime.context.emit, turn.pace)
    context, line = replace(runtime.context, emit=curtain.emit), turn.line
    after = turn.continues.id if turn.continues else line.parent_id
    context.emit(Started(line.speaker, turn.reason, after, line.kind, line.whisper, line.listeners))
    appending = line.parent_id == context.chat.transcript.head
    try:
        if not await _perform(turn, take, context, curtain):
            return
    except BaseException:  # an error or Stop: keep what the player has seen, and no more
        if take.text and not curtain.down:
            _save(context, turn, take, "incomplete", appending)
        raise
    if take.skipped and not appending:
        raise GreenroomError(f"{line.speaker} has nothing else to say, so the line stays as it was.")
    _save(context, turn, take, "skipped" if take.skipped else "complete", appending)


async def _perform(turn: Turn, take: Take, context: Context, curtain: Curtain) -> bool:
    """Has the line written, and says whether it came to be shown. Even an error waits for the curtain."""

    async def written() -> None:
        await write(turn, take, context)
        if curtain.down:
            curtain.emit(Message.of(replace(turn.line, text=take.text)))

    writing = asyncio.create_task(written())
    try:
        if shown := await curtain.rise(turn.line.speaker):
            await writing
        return shown
    finally:
        writing.cancel()
        await asyncio.gather(writing, return_exceptions=True)


def _save(context: Context, turn: Turn, take: Take, status: Status, appending: bool) -> None:
    transcript, begun = context.chat.transcript, turn.continues
    line = replace(
        turn.line, text=take.text, status=status, parent_id=begun.id if begun else turn.line.parent_id
    )
    if take.whisper_to and not line.whisper:
        line = whispered(line, take.whisper_to)
    if begun and status == "complete" and line.witnesses == begun.witnesses:
        gap = "\n" if context.chat.scene.style == "banter" else " "
        added = take.text.removeprefix(begun.text).strip()  # models like to start over
        saved = transcript.revise(begun, f"{begun.text}{gap}{added}".strip(), take.calls)
    else:
        saved = transcript.add(line, Backstage(take.thoughts, take.notes, take.calls), at_end=appending)
    context.emit(Message.of(saved))


_graph = StateGraph(Run, Context)
_graph.add_node(choose)
_graph.add_node(speak)
_graph.add_edge(START, "choose")
_graph.add_conditional_edges("choose", anyone)
_graph.add_edge("speak", "choose")

# Two steps a turn; a narrator's turn may come with each, and a withdrawn one is taken again.
supervisor = _graph.compile(checkpointer=False, name="supervisor").with_config(recursion_limit=8 * MAX_TURNS)
