"""A chat as a file. Unless it is private, it has no thoughts, whispers, cards or prompts."""

import re

from greenroom import looks
from greenroom.markup import html
from nodes.events import Message
from settings.errors import GreenroomError
from settings.exchange.documents import as_json
from settings.exchange.exporting import Export
from settings.shelf import file_stem
from story.chat import Chat
from story.chat_files.common import is_private
from story.chat_files.record import write_record
from story.chat_files.tavern_out import write_chat

CHAT_FORMATS = {  # and the endings of their files
    "md": ".md",
    "html": ".html",
    "jsonl": ".jsonl",
    "provenance": ".provenance.jsonl",
}
_CARD = ("role", "personality", "background", "secret", "aim", "stance")
# Emphasis stays. Links, pictures, tags and whatever could swallow or imitate other lines do not.
_ACTIVE = re.compile(r"[\\<\[\]]|`(?=``)|~(?=~~)|^#", re.MULTILINE)


def export_chat(chat: Chat, form: str = "md", private: bool = False) -> Export:
    if form not in CHAT_FORMATS:
        raise GreenroomError(f"A chat can be exported as {', '.join(CHAT_FORMATS)}, but not as {form}.")
    name = (file_stem(chat.title) or "chat") + CHAT_FORMATS[form]
    whispers = 0 if private else sum(map(is_private, chat.transcript.branch))
    note = f"Whispers left out: {whispers}. A private export has them." if whispers else ""
    if form in ("jsonl", "provenance"):
        records = (write_chat if form == "jsonl" else write_record)(chat, private)
        return Export(
            name, "application/jsonl", b"".join(as_json(record) + b"\n" for record in records), note
        )
    said = [
        line for line in chat.transcript.branch if line.status != "skipped" and (private or not line.whisper)
    ]
    thoughts = {line.id: behind["thoughts"] for line, behind in chat.transcript.tree()} if private else {}
    lines = [(Message.of(line), thoughts.get(line.id) or {}) for line in said]
    cards = {
        card.name: {key: getattr(card, key) for key in _CARD if getattr(card, key)}
        for card in chat.scene.cast
        if private and any(getattr(card, key) for key in _CARD)
    }
    if form == "html":
        page = html("transcript", title=chat.title, scene=chat.scene, cards=cards, lines=lines)
        return Export(name, "text/html", page.encode(), note)
    return Export(name, "text/markdown", _markdown(chat, cards, lines).encode(), note)


def _markdown(
    chat: Chat, cards: dict[str, dict[str, str]], lines: list[tuple[Message, dict[str, str]]]
) -> str:
    parts = [f"# {_inert(chat.title)}", _inert(chat.scene.premise)]
    for name, card in cards.items():
        parts += [
            f"## {_inert(name)}",
            *(f"{key.capitalize()}: {_inert(text)}" for key, text in card.items()),
        ]
    parts += ["---"] if cards else []
    for line, thoughts in lines:
        marks = filter(None, (looks.audience(chat.scene, line), "incomplete" * (line.status == "incomplete")))
        label = f"**{_inert(line.speaker)}**" + "".join(f" ({_inert(mark)})" for mark in marks)
        parts.append(f"{label}:" + ("\n\n" if "\n" in line.text else " ") + _inert(line.text))
        parts += [f"> {mind}: {_inert(' '.join(thought.split()))}" for mind, thought in thoughts.items()]
    return "\n\n".join(filter(None, parts)) + "\n"


def _inert(text: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", text)
