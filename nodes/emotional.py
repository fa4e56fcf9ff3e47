"""What the character feels, and about whom."""

from typing import Any

from langgraph.runtime import Runtime

from nodes.state import Context, MindState
from nodes.thinking import fields, think

MOST_WORDS = 3


async def emotional(state: MindState, runtime: Runtime[Context]) -> dict[str, Any]:
    thought, update = await think("emotional", state, runtime.context)
    view = state["prompt"].view
    said = {label: value.rstrip(".!").lower() for label, value in fields(thought).items()}
    felt = {label: value for label, value in said.items() if len(value.split()) <= MOST_WORDS}
    others = {face.name for face in view.stage.faces} - {view.name} | {view.stage.player.name}
    attitudes = {name: felt[key] for name in sorted(others) if (key := f"toward {name.casefold()}") in felt}
    return {
        **update,
        "thoughts": {"emotional": thought},
        "mood": felt.get("mood", ""),
        "attitudes": attitudes,
    }
