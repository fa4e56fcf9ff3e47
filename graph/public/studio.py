"""One visitor's studio: the owner's limits around their own chats and library."""

import logging
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from graph.public.models import SharedModels, VisitorModels
from graph.public.waiting import Rate
from graph.studio import Studio
from nodes.state import Turn
from settings.errors import GreenroomError
from settings.hosting import MEGABYTE
from settings.library import Library
from settings.scene import Scene
from story.archive import Archive
from story.chat import Chat
from story.register import Register

# They store nothing, and somebody who is out of room needs them to make some.
STORE_NOTHING = ("/chats", "/delete", "/export", "/help", "/history", "/open")
ADVANCE_BYTES = 50_000  # taken from the day's budget ahead of need, so that few lines cost a write
_FOLDERS = re.compile(r"(?<![\w/.])(~|[A-Z]:)?[/\\]([^\s/\\'\"]+[/\\])+")
log = logging.getLogger(__name__)
Vet = Callable[[Scene, Scene | None], None]


class VisitorStudio(Studio):
    models: VisitorModels

    def __init__(self, shared: SharedModels, database: sa.Engine, folder: Path, visitor: str) -> None:
        self._limits = shared.settings.hosting
        self._register = Register(database)
        super().__init__(
            VisitorModels(shared, self._register, visitor),
            Library(folder, confined=True),
            _VettedArchive(database, folder, visitor, self._vet),
        )
        self.seen = time.monotonic()
        self.played = False
        self._commands = Rate(self._limits.commands_a_minute, "lines and commands")
        self._paid_for = self._stored()
        self._register.sign(visitor, played=False)

    @property
    def busy(self) -> bool:
        return any(conversation.busy for conversation in list(self._open.values()))

    def files(self) -> list[Path]:
        """Their library. The search indexes are only a cache, and come and go."""
        paths = self.library.folder.rglob("*")
        return [path for path in paths if path.parent.name != "recall" and path.is_file()]

    def allow(self, text: str) -> None:
        if len(text) > self._limits.line:
            raise GreenroomError(
                f"That line has {len(text):,} characters, and the limit here is {self._limits.line:,}."
            )
        first_word = text.split(maxsplit=1)[0].lower()
        if first_word != "/stop":
            self._commands.count()
            if first_word not in STORE_NOTHING:
                self._make_room(len(text))

    def allow_upload(self, size: int) -> None:
        if size > self._limits.upload_mb * MEGABYTE:
            raise GreenroomError(f"That file is larger than the limit of {self._limits.upload_mb} MB.")
        self._commands.count()
        self._make_room(size)

    def rationed(self, plan: Iterable[Turn]) -> Iterator[Turn]:
        replies = 0
        for turn in plan:
            replies += turn.line.kind != "narrator"
            if replies > self._limits.run:
                raise GreenroomError(f"The limit here is {self._limits.run} replies at a go; /auto goes on.")
            yield turn

    def discreet(self, message: str) -> str:
        return _FOLDERS.sub("", message.replace(f"{self.library.folder}{os.sep}", ""))

    def unsaved(self, error: sa.exc.DBAPIError) -> str:
        log.error("%s", super().unsaved(error))  # it may name the database's address
        return "The chat could not be saved; try again in a moment."

    def _vet(self, scene: Scene, before: Scene | None) -> None:
        limits = self._limits
        if len(scene.cast) > max(limits.cast, len(before.cast) if before else 0):
            raise GreenroomError(f"The limit here is {limits.cast} characters in a cast.")
        if (scene.words or 0) > limits.words:
            raise GreenroomError(f"The limit here is {limits.words} words a reply.")
        if before:  # a new chat may come with any model's name, which its first reply then refuses
            for model in {card.model for card in scene.cast} - {card.model for card in before.cast}:
                self.models.require_listed(model)

    def _make_room(self, size: int) -> None:
        limits, needed = self._limits, self._stored() + size
        if needed > limits.storage_mb * MEGABYTE:
            raise GreenroomError(
                f"That would pass your {limits.storage_mb} MB of storage; download and delete a chat first."
            )
        if needed > self._paid_for:
            refusal = "Today's storage for all visitors is used up. Come back after midnight UTC."
            self._register.spend(
                needed + ADVANCE_BYTES - self._paid_for, ("bytes", limits.total_mb_a_day * MEGABYTE, refusal)
            )
            self._paid_for = needed + ADVANCE_BYTES
        if not self.played:
            self._register.sign(self.archive.visitor, played=True)
            self.played = True

    def _stored(self) -> int:
        size = self.archive.size()
        for path in self.files():
            with suppress(FileNotFoundError):  # another request has just deleted or renamed it
                size += path.stat().st_size
        return size


class _VettedArchive(Archive):
    """Every scene of a visitor's passes through here, whether it was chosen, imported or edited."""

    def __init__(self, database: sa.Engine, folder: Path, visitor: str, vet: Vet) -> None:
        super().__init__(database, folder, visitor)
        self._vet = vet

    def create(self, scene: Scene, *rest: Any, **options: Any) -> Chat:
        self._vet(scene, None)
        return super().create(scene, *rest, **options)

    def open(self, chat_id: str) -> Chat:
        chat = _VettedChat(self.database, chat_id, self.visitor)
        chat.vet = self._vet
        return chat


class _VettedChat(Chat):
    vet: Vet

    def recast(self, scene: Scene) -> None:
        self.vet(scene, self.scene)
        super().recast(scene)
