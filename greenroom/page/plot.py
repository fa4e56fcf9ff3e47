"""The small plot of how a character's feelings have moved."""

from dataclasses import dataclass

from greenroom.looks import colour
from nodes.events import Mind
from settings.scene import Scene
from story.feelings import VALENCE

WIDTH, HEIGHT = 300, 80


@dataclass(frozen=True)
class Curve:
    label: str
    colour: str
    points: list[tuple[int, int]]


def curves(scene: Scene, mind: Mind) -> list[Curve]:
    """One for the mood and one for each attitude. A word that is not on the scale has no point."""
    series: dict[str, list[tuple[int, int]]] = {}
    for step, state in enumerate(mind.feelings):
        x = WIDTH * (step + 1) // len(mind.feelings)
        for name, words in {mind.speaker: state["mood"], **state["attitudes"]}.items():
            for word in [word for word in words.replace(",", " ").split() if word in VALENCE][:1]:
                series.setdefault(name, []).append((x, HEIGHT * (2 - VALENCE[word]) // 4))
    return [
        Curve("mood" if name == mind.speaker else f"toward {name}", colour(scene, name), points)
        for name, points in series.items()
    ]
