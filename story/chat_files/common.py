"""What the formats share: a chat on its way into the archive, and the header that describes our scene."""

from dataclasses import dataclass, field
from typing import Any

from settings.character import Face
from settings.exchange.lot import Lot
from settings.exchange.sources import Source
from settings.files import validate
from settings.scene import Scene
from settings.shelf import Data
from story.chat import Chat, is_hidden
from story.line import Line
from story.transcript import Draft


@dataclass(frozen=True)
class ChatFile:
    scene: Scene
    drafts: list[Draft]
    head: int | None
    identity: object  # two files of the same chat agree on this
    ours: Data  # what `describe` wrote, if Greenroom made the file
    header: Data  # SillyTavern's
    passages: list[Data] = field(default_factory=list)

    @property
    def length(self) -> int:
        """Of the current branch."""
        count, place = 0, self.head
        while place is not None:
            count, place = count + 1, self.drafts[place].after
        return count


def is_private(line: Line) -> bool:
    return line.whisper and not is_hidden(line)


def describe(chat: Chat, private: bool) -> Data:
    """To share, a scene is only what the whole room knows."""
    public: Any = dict.fromkeys(("premise", "style", "order", "mind", "words", "steer", "player"), True)
    public["cast"] = {"__all__": {*Face.model_fields, "colour", "portrait"}}
    scene = chat.written.model_dump(mode="json", include=None if private else public)
    scene |= {"title": chat.title, "muted": sorted(chat.muted)}
    return {"chat": chat.id, "private": private, "scene": scene, "absent": sorted(chat.absent)}


def described_scene(lot: Lot, source: Source, ours: Data) -> Scene:
    """The reverse. Where the file has only a face, the library may have the character."""
    scene = validate(Scene, ours.get("scene"))
    data = lot.vetted(source, scene.model_dump(mode="json", exclude_unset=True))
    if ours.get("private"):
        return validate(Scene, data)
    for card in data["cast"]:
        if key := lot.find(lot.library.characters, [], card["name"]):
            card["use"] = key
    return lot.library.build_scene(data)
