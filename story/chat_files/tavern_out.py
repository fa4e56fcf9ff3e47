"""Writes the current branch for SillyTavern. What was imported goes out as it came, plus changes."""

from typing import Any

from settings.exchange.fields import given, table
from settings.exchange.lorebooks import OURS
from settings.shelf import Data
from story.chat import Chat, is_hidden
from story.chat_files.common import describe, is_private
from story.chat_files.dates import iso
from story.line import Line


def write_chat(chat: Chat, private: bool) -> list[Data]:
    behind = {line.id: stored for line, stored in chat.transcript.tree()}
    header = table(chat.origin().get("header"))
    metadata = table(header.get("chat_metadata"))
    if private or not header or OURS in metadata:
        started = min((stored["created"] for stored in behind.values()), default=None)
        names = {"user_name": chat.scene.player.name, "character_name": chat.scene.names[0]}
        header = names | given(create_date=started and iso(started)) | header
        header["chat_metadata"] = metadata | {OURS: describe(chat, private)}
    lines = [line for line in chat.transcript.branch if private or not is_private(line)]
    messages = [_message(line, chat.transcript.takes(line), behind) for line in lines]
    for line, message in zip(lines, messages, strict=True):
        _mark(message, line, set(chat.scene.names), behind[line.id]["thoughts"] if private else None)
    return [header, *messages]


def _message(line: Line, siblings: list[Line], behind: dict[int, Data]) -> Data:
    origins = {take.id: table(behind[take.id]["origin"]) for take in siblings}

    def is_swipe(take: Line) -> bool:
        alike = all(getattr(take, key) == getattr(line, key) for key in ("speaker", "whisper", "witnesses"))
        return take.id == line.id or (alike and (take.status == "complete" or bool(origins[take.id])))

    def spelt(take: Line, key: str) -> Any:
        kept = table(origins[take.id].get("spelt"))
        return kept.get(key) if kept.get("text") == take.text else take.text

    def info(take: Line) -> Data:
        kept = table(origins[take.id].get("info"))
        return kept or {"send_date": iso(behind[take.id]["created"]), "extra": {}}

    takes, own = list(filter(is_swipe, siblings)), origins[line.id]
    imported = next(filter(None, (table(origins[take.id].get("message")) for take in (line, *takes))), None)
    message = dict(imported or {"name": line.speaker, "is_user": line.kind == "player", "is_system": False})
    message |= {"mes": spelt(line, "mes")} | ({} if "message" in own else info(line))
    if len(takes) > 1 or own.get("swiped"):
        message |= {"swipes": [spelt(take, "swipe") for take in takes], "swipe_id": takes.index(line)}
        if not imported or any("info" in origin for origin in origins.values()):
            message["swipe_info"] = list(map(info, takes))
    return message


def _mark(message: Data, line: Line, cast: set[str], thoughts: dict[str, str] | None) -> None:
    """Adds what SillyTavern has no field for. It has only the one room, so a whisper is hidden there."""
    extra = {key: value for key, value in table(message.get("extra")).items() if key != OURS}
    if line.kind == "narrator":
        extra.setdefault("type", "narrator")
    heard_as_usual = is_hidden(line) or (not line.whisper and line.witnesses == cast)
    if thoughts or not heard_as_usual or line.status != ("complete" if line.text else "skipped"):
        extra[OURS] = {"witnesses": sorted(line.witnesses), "whisper": line.whisper, "status": line.status}
        extra[OURS] |= given(thoughts=thoughts)
    if extra or table(message.get("extra")):
        message["extra"] = extra
    if (hide := line.whisper or line.status == "incomplete") or message.get("is_system"):
        message["is_system"] = hide
