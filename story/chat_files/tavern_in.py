"""Reads SillyTavern's and TavernAI's chats. A message's swipes become takes of one line.

A take's `origin` may hold the rest of its `message`, its swipe's `info`, and how its text was `spelt`.
"""

from dataclasses import replace
from typing import Any

from settings.errors import GreenroomError
from settings.exchange.fields import Fields, given, name, rows, table, text
from settings.exchange.lorebooks import OURS
from settings.exchange.lot import Lot
from settings.exchange.sources import Source
from settings.scene import NARRATOR, Scene
from settings.shelf import Data
from story.chat_files.common import ChatFile, described_scene
from story.chat_files.dates import when
from story.chat_files.tavern_scene import kind_of, scene_for
from story.line import Line
from story.macros import Macros
from story.transcript import Draft


def read_chat(lot: Lot, source: Source, records: list[Any]) -> ChatFile:
    header, messages = ({}, records) if "mes" in records[0] else (records[0], records[1:])
    for number, message in enumerate(messages, 1 + len(records) - len(messages)):
        if not table(message).keys() & {"mes", "swipes", "is_user"}:
            raise GreenroomError(f"Its line {number} is not a message: it has no `mes`.")
    ours, fields = table(table(header.get("chat_metadata")).get(OURS)), list(map(Fields, messages))
    scene, names = (
        (described_scene(lot, source, ours), {}) if ours else scene_for(lot, source, Fields(header), fields)
    )
    drafts: list[Draft] = []
    head, greeting = None, not ours  # only the greetings are saved with their macros in
    for raw, message in zip(messages, fields, strict=True):
        line = _line(message, scene, names)
        greeting = greeting and line.kind == "character" and len(drafts) < 100
        macros = (
            Macros({"char": line.speaker, "bot": line.speaker, "user": scene.player.name})
            if greeting
            else None
        )
        takes, shown = _takes(raw, line, macros, head)
        head = len(drafts) + shown
        drafts += takes
    said = [[message.text(key) for key in ("name", "mes", "send_date", "swipes")] for message in fields]
    identity = said or [[source.path.stem, Fields(header).text("create_date")]]
    # Our part of a private file's header holds secrets, which must not reach a later export for sharing.
    header = header | {"chat_metadata": header["chat_metadata"] | {OURS: {}}} if ours else header
    return ChatFile(scene, drafts, head, identity, ours, header)


def _line(message: Fields, scene: Scene, names: dict[str, str]) -> Line:
    kind, called, hidden = kind_of(message), message.name("name"), bool(message.flag("is_system"))
    speaker = {
        "player": called or scene.player.name,
        "character": names.get(called, called) or scene.names[0],
        "narrator": (hidden and called) or NARRATOR,
    }[kind]
    if not _ours(message).texts("status"):
        return Line(speaker, "", kind, frozenset(() if hidden else scene.names), whisper=hidden)
    ours = _ours(message)
    status: Any = ours.text("status") if ours.text("status") in ("incomplete", "skipped") else "complete"
    witnesses = frozenset(filter(None, map(name, ours.texts("witnesses"))))
    return Line(speaker, "", kind, witnesses, bool(ours.flag("whisper")), status)


def _ours(message: Fields) -> Fields:
    return Fields(message.table("extra").get(OURS))


def _takes(raw: Data, line: Line, macros: Macros | None, after: int | None) -> tuple[list[Draft], int]:
    """A message's swipes, and the place of the one that is shown."""
    message, mes = Fields(raw), raw.get("mes")
    swipes = raw["swipes"] if isinstance(raw.get("swipes"), list) else []
    infos = rows(raw.get("swipe_info")) if swipes else []
    shown = message.count("swipe_id")
    if shown is None or shown >= len(swipes):
        shown = swipes.index(mes) if mes in swipes else len(swipes) if mes is not None else 0
    rest = {key: value for key, value in raw.items() if key not in ("mes", "swipes")}
    rest |= {"swipe_info": []} if infos else {}
    takes = []
    for place in range(max(len(swipes), shown + 1)):
        swipe = swipes[place] if place < len(swipes) else mes
        spelt = mes if place == shown and mes is not None else swipe
        words = text(table(spelt).get("message", spelt))  # Chub wraps each text in an object
        words = macros.expand(words) if macros else words
        origin = {"swiped": bool(swipes)} | given(info=infos[place] if place < len(infos) else None)
        if not words == spelt == swipe:
            origin["spelt"] = {"text": words, "mes": spelt, "swipe": swipe}
        take, thoughts = replace(line, text=words, status="complete"), {}
        if place == shown:
            origin["message"], take = rest, replace(line, text=words)
            thoughts = {mind: text(thought) for mind, thought in _ours(message).table("thoughts").items()}
        created = when(Fields(None if place == shown else origin.get("info"), raw).text("send_date"))
        take = replace(take, status="skipped") if not words and take.status == "complete" else take
        takes.append(Draft(take, after, given(origin=origin, created=created, thoughts=thoughts)))
    return takes, shown
