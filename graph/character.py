"""The character subgraph: three minds think side by side, and `finalize` speaks."""

from langgraph.graph import END, START, StateGraph

from nodes.brief import brief
from nodes.emotional import emotional
from nodes.events import Status
from nodes.finalize import finalize
from nodes.imagine import imagine
from nodes.rational import rational
from nodes.state import Context, MindInput, MindState, Take, Turn


async def awake(state: MindState) -> list[str]:
    """A quick mind does not think, and a weight of 0 skips its node."""
    return ["imagine"] if state["early"] else state["minds"] or ["finalize"]


async def after_imagining(state: MindState) -> list[str]:
    """What was imagined ahead of time is part of the prompt that the other minds share."""
    return (state["minds"][1:] if state["early"] else []) or ["finalize"]


_graph = StateGraph(MindState, Context, input_schema=MindInput)
for _node in (brief, imagine, rational, emotional, finalize):
    _graph.add_node(_node)
_graph.add_edge(START, "brief")
_graph.add_conditional_edges("brief", awake, ["imagine", "rational", "emotional", "finalize"])
_graph.add_conditional_edges("imagine", after_imagining, ["rational", "emotional", "finalize"])
_graph.add_edge("rational", "finalize")
_graph.add_edge("emotional", "finalize")
_graph.add_edge("finalize", END)

character = _graph.compile(checkpointer=False, name="character")


async def write(turn: Turn, take: Take, context: Context) -> None:
    async with context.models.admitted(lambda text: context.emit(Status(text))):
        await character.ainvoke({"turn": turn, "take": take}, context=context)
