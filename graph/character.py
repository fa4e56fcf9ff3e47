"""The character subgraph: three minds think side by side, and `finalize` speaks."""

from langgraph.graph import END, START, StateGraph

from nodes.brief import brief
from nodes.emotional import emotional
from nodes.events import Status
from nodes.finalize import finalize
from nodes.imagine import imagine
from nodes.rational import rational
from nodes.state import Context, MindInput, MindState, Take, Turn

MINDS = {"imagine": imagine, "rational": rational, "emotional": emotional}


async def awake(state: MindState) -> list[str]:
    """A quick mind does not think, and a weight of 0 skips its node."""
    return list(state["questions"]) or ["finalize"]


_graph = StateGraph(MindState, Context, input_schema=MindInput)
_graph.add_node(brief)
_graph.add_node(finalize)
_graph.add_edge(START, "brief")
_graph.add_conditional_edges("brief", awake, [*MINDS, "finalize"])
for _name, _mind in MINDS.items():
    _graph.add_node(_name, _mind)
    _graph.add_edge(_name, "finalize")
_graph.add_edge("finalize", END)

character = _graph.compile(checkpointer=False, name="character")


async def write(turn: Turn, take: Take, context: Context) -> None:
    async with context.models.admitted(lambda text: context.emit(Status(text))):
        await character.ainvoke({"turn": turn, "take": take}, context=context)
