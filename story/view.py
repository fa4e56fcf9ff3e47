"""What one speaker knows. Every prompt is built from a view, and this is the only place that makes one."""

from dataclasses import dataclass, field

from settings.character import Character, Face
from settings.lore import LoreEntry, LoreRules
from settings.scene import Player, Style
from story.chat import Chat
from story.feelings import Feelings, feelings_over_time
from story.line import Line
from story.notes import Note
from story.words import keywords

RECENTLY_IMAGINED = 3


@dataclass(frozen=True)
class Stage:
    """The public part of a scene."""

    premise: str
    style: Style
    word_limit: int
    player: Player
    faces: tuple[Face, ...]


@dataclass(frozen=True)
class View:
    name: str
    stage: Stage
    present: tuple[str, ...]
    lines: list[Line]
    card: Character | None = None  # the narrator and the player have none
    lore: tuple[LoreEntry, ...] = ()
    lore_rules: LoreRules = field(default_factory=LoreRules)
    feelings: Feelings = field(default_factory=Feelings)
    summary: Note | None = None
    memories: tuple[Note, ...] = ()
    imagined: tuple[Note, ...] = ()  # the newest first
    imagined_earlier: tuple[Note, ...] = ()  # older ones that bear on the last line


def _known_before(spoken: Line, lines: list[Line]) -> list[Line]:
    name, room = spoken.speaker, spoken.witnesses
    if spoken.kind == "character":
        return [line for line in lines if name in line.witnesses and line.status == "complete"]
    # What is written for the narrator or the player goes out to the whole room, so it may draw only on
    # what the whole room knows.
    return [
        line for line in lines if room <= line.witnesses and not line.whisper and line.status == "complete"
    ]


def view_for(chat: Chat, line: Line, unsaved: Line | None = None) -> View:
    """What the speaker of `line` knows just before it. `unsaved` is a line that may be about to be said."""
    scene, name, until = chat.scene, line.speaker, line.parent_id or 0
    stage = Stage(
        scene.premise, scene.style, scene.word_limit, scene.player, tuple(c.face for c in scene.cast)
    )
    lines = _known_before(line, chat.transcript.path(line.parent_id) + ([unsaved] if unsaved else []))
    present = tuple(
        chat.present if line.whisper else (other for other in scene.names if other in line.witnesses)
    )
    if line.kind != "character":
        return View(name, stage, present, lines)

    notes = chat.notes
    imagined = notes.latest(name, "imagined", RECENTLY_IMAGINED, until)
    earlier = []
    if len(imagined) == RECENTLY_IMAGINED:
        earlier = notes.imagined_about(
            name, keywords(lines[-1].text) if lines else (), imagined[-1].line_id - 1
        )
    memories = (
        memory
        for memory in notes.memories(name, scene.player.name)
        if (memory.line_id <= until if memory.chat_id == chat.id else not chat.afresh)
    )
    return View(
        name,
        stage,
        present,
        lines,
        card=scene.member(name),
        lore=chat.lore(name),
        lore_rules=scene.lore_rules,
        feelings=next(iter(feelings_over_time(notes, name, 1, until)), Feelings()),
        summary=next(iter(notes.latest(name, "summary", 1, until)), None),
        memories=tuple(memories),
        imagined=tuple(imagined),
        imagined_earlier=tuple(earlier),
    )
