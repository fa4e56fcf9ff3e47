"""Adds imported chats to an archive, never twice."""

from contextlib import suppress
from typing import Any

import sqlalchemy as sa

from settings.character import Character
from settings.errors import GreenroomError
from settings.exchange.fields import Fields, given, table
from settings.exchange.intake import Intake, fingerprint
from settings.exchange.lorebooks import OURS
from settings.exchange.lot import Lot
from settings.exchange.report import Imported
from settings.exchange.sources import Source
from settings.files import CannotWrite
from settings.scene import Scene
from story import tables
from story.archive import Archive
from story.chat_files.common import ChatFile
from story.chat_files.record import read_record
from story.chat_files.tavern_in import read_chat

MAX_LINES = 200_000  # takes included
_CHATS = tables.chats.c
_IMPORTED = sa.select(_CHATS.origin["fingerprint"].as_string(), _CHATS.id)


class ChatIntake:
    def __init__(self, archive: Archive, intake: Intake, *, dated: bool) -> None:
        """With `dated`, a chat is listed by its last line's date, and not as the latest."""
        self._archive = archive
        self._intake = intake
        self._dated = dated and not archive.visitor  # a visitor's old chats expire
        with archive.database.connect() as connection:
            rows = connection.execute(_IMPORTED.where(_CHATS.visitor == archive.visitor)).all()
        self._ids: dict[str, str] = dict(rows)

    def take(self, lot: Lot, source: Source, document: Any) -> list[Imported]:
        first, *rest = document if isinstance(document, list) else [document]
        records = [table(first), *rest]
        swipes = (Fields(record).get("swipes") for record in records)
        if sum(len(takes) or 1 if isinstance(takes, list) else 1 for takes in swipes) > MAX_LINES:
            raise GreenroomError(f"It has more than the limit of {MAX_LINES:,} lines and swipes.")
        file = (read_record if OURS in records[0] else read_chat)(lot, source, records)
        mark = fingerprint(file.identity)
        known = self._ids.get(mark) or self._exporter(file)
        try:
            self._ids[mark] = known or self._add(file, mark)
            if known:
                self._give_cards(known, file.scene)
        except sa.exc.OperationalError as error:
            raise CannotWrite(f"The chat could not be saved ({error.orig}); check the disk.") from None
        return [
            Imported("chat", ", ".join(file.scene.names), self._ids[mark], not known, messages=file.length)
        ]

    def _add(self, file: ChatFile, mark: str) -> str:
        chat, cast = self._archive.create(file.scene), set(file.scene.names)
        self._intake.on_failure(lambda: self._archive.delete(chat.id))
        chat.transcript.graft(file.drafts, file.head, file.passages)
        last = file.drafts[file.head].behind.get("created") if self._dated and file.head is not None else None
        chat.update(
            origin=given(header=file.header, fingerprint=mark),
            muted=sorted(cast.intersection(file.scene.muted)),
            absent=sorted(cast.intersection(Fields(file.ours).texts("absent"))),
            **given(updated=last),
        )
        return chat.id

    def _give_cards(self, chat_id: str, scene: Scene) -> None:
        """Those who were only names when the chat came in get the cards that have come since."""
        chat = self._archive.open(chat_id)
        before, cards = chat.written, {Character(name=card.name): card for card in scene.cast}
        if (cast := tuple(cards.get(card, card) for card in before.cast)) != before.cast:
            chat.recast(before.model_copy(update={"cast": cast}))
            self._intake.on_failure(lambda: chat.recast(before))

    def _exporter(self, file: ChatFile) -> str | None:
        """The chat that the file is an export of, if it is here and has all that the file has."""
        with suppress(GreenroomError):
            chat = self._archive.open(Fields(file.ours).text("chat"))
            here = {line.text.strip() for line, _ in chat.transcript.tree()}
            if all(draft.line.text.strip() in here for draft in file.drafts):
                return chat.id
        return None
