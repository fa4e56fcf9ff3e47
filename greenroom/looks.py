"""How speakers and lines are marked, the same on the page, in a notebook and in the terminal."""

from typing import Any

from nodes.events import Message
from settings.scene import Scene

PALETTE = (
    "#d9662b", "#3b82c4", "#2a9d78", "#8b5cf6", "#db4b8a", "#b58900",
    "#0e9aa7", "#d1495b", "#6a994e", "#a26769", "#5c6bc0", "#b45fc9",
)  # fmt: skip
PLAIN = "#80808c"
STYLES = {"roleplay": "Role-play", "banter": "Group chat", "panel": "Panel"}


def colour(scene: Scene, speaker: str) -> str:
    """A character's own colour, or one that nobody else in the cast has."""
    spare = (shade for shade in PALETTE if shade not in {card.colour for card in scene.cast})
    return {card.name: card.colour or next(spare) for card in scene.cast}.get(speaker, PLAIN)


def audience(scene: Scene, line: Message) -> str:
    """Who heard a line, if that was not everybody."""
    if line.hidden:
        return "hidden from the cast"
    if line.whisper:
        return f"whispers to {', '.join(line.heard_by) or scene.player.name}"
    if set(scene.names) <= {line.speaker, *line.heard_by}:
        return ""
    return f"heard by {', '.join(line.heard_by) or 'no other character'}"


def call_summary(call: dict[str, Any]) -> str:
    """One model call's provenance, on a line."""
    read = call["prompt_tokens"] or f"about {call['prompt_estimate']}"
    cached = f" ({call['cached_tokens']} cached)" if call["cached_tokens"] else ""
    first = f", the first after {call['first_token_seconds']:.2f} s" if call["first_token_seconds"] else ""
    tokens = f"{read} tokens read{cached}, {call['output_tokens']} written in {call['seconds']:.2f} s{first}"
    return " · ".join(filter(None, (call["node"], call["model"], call["response_id"], tokens)))


def feelings_summary(feelings: list[dict[str, Any]]) -> str:
    """The latest of a character's feelings, in words."""
    if not feelings:
        return "No feelings noted yet."
    now = feelings[-1]
    parts = {"Mood": now["mood"], **{f"Toward {name}": how for name, how in now["attitudes"].items()}}
    return " ".join(
        f"{label}: {text.rstrip('.')}." for label, text in (parts | {"Wants": now["aim"]}).items() if text
    )
