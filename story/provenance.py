"""Keeps each reply's exact prompts without storing the history again for every reply.

A prompt is a list of sections, and a section a chain of passages. A passage is stored once, under a
digest of itself and those before it, so a section that only grew at the end adds just its new passages.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from hashlib import blake2b
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from engines.base import Message, Report
from story import tables

Section = tuple[str, ...]
TURN: Section = ()  # between sections: the user's message ends and the model's begins, or the reverse
_PASSAGES = tables.passages.c
_STORED = sa.select(_PASSAGES.digest).where(
    _PASSAGES.chat_id == sa.bindparam("chat"), _PASSAGES.digest.in_(sa.bindparam("digests", expanding=True))
)


@dataclass(frozen=True)
class Call:
    """One request to a model. The first section is the system message, and the user speaks next."""

    node: str
    sections: tuple[Section, ...]
    report: Report


def messages(sections: Sequence[Section]) -> list[Message]:
    # Every chat template accepts one system message and then strict alternation. The transcript is all in
    # the user's, so that nobody's line can be mistaken for the model's own earlier answer.
    system, *rest = sections
    turns = ("\n\n".join(map("\n".join, parts)) for spoken, parts in groupby(rest, key=bool) if spoken)
    return [
        Message(role="system", content="\n".join(system)),
        *(Message(role="assistant" if n % 2 else "user", content=text) for n, text in enumerate(turns)),
    ]


def store(connection: sa.Connection, chat_id: str, calls: Sequence[Call]) -> list[dict[str, Any]]:
    """Saves the passages that are new, and returns what the line must keep to find them."""
    rows, tips = {}, {}
    for section in {section for call in calls for section in call.sections}:
        previous = ""
        for text in section:
            digest = _digest(previous, text)
            rows[digest] = {"chat_id": chat_id, "digest": digest, "previous": previous, "text": text}
            previous = digest
        tips[section] = previous
    if rows:
        stored = set(connection.scalars(_STORED, {"chat": chat_id, "digests": list(rows)}))
        if new := [row for digest, row in rows.items() if digest not in stored]:
            connection.execute(tables.passages.insert(), new)
    return [
        {"node": call.node, **asdict(call.report), "prompt": [tips[section] for section in call.sections]}
        for call in calls
    ]


def restore(connection: sa.Connection, chat_id: str, calls: list[dict[str, Any]]) -> list[dict[str, Any]]:
    @lru_cache
    def section(digest: str) -> Section:
        texts = []
        while digest:
            digest, text = connection.execute(passage, {"digest": digest}).one()
            texts.append(text)
        return tuple(reversed(texts))

    passage = sa.select(_PASSAGES.previous, _PASSAGES.text).where(
        _PASSAGES.chat_id == chat_id, _PASSAGES.digest == sa.bindparam("digest")
    )
    return [{**call, "prompt": messages([section(tip) for tip in call["prompt"]])} for call in calls]


def _digest(previous: str, text: str) -> str:
    return blake2b(f"{previous}\0{text}".encode(), digest_size=8).hexdigest()
