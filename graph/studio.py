"""What every way in shares: the saved chats, the models, and one `Conversation` for each open chat."""

from collections.abc import Iterable
from weakref import WeakValueDictionary

import sqlalchemy as sa

from engines.models import Models
from graph.conversation import Conversation
from nodes.state import Turn
from settings.home import home
from settings.library import Library
from settings.scene import Scene
from settings.servers import load_settings
from story.archive import Archive
from story.chat import Chat
from story.database import open_database
from story.opening import begin
from story.recall import Recall


class Studio:
    def __init__(self, models: Models, library: Library, archive: Archive) -> None:
        self.models = models
        self.library = library
        self.archive = archive
        self._open: WeakValueDictionary[str, Conversation] = WeakValueDictionary()

    @classmethod
    def own(cls) -> Studio:
        """The studio of whoever runs the program."""
        return cls(Models(load_settings()), Library(home()), Archive(open_database(home()), home()))

    def create(self, scene: Scene, afresh: bool = False) -> Conversation:
        chat = self.archive.create(scene, afresh)
        begin(chat)
        return self._converse(chat)

    def open(self, chat_id: str) -> Conversation:
        if conversation := self._open.get(chat_id):
            conversation.chat.refresh()
        return conversation or self._converse(self.archive.open(chat_id))

    def latest(self) -> Conversation:
        """The chat last played, or a first one."""
        saved = self.archive.find()
        return self.open(saved[0].id) if saved else self.create(self.library.scene())

    def allow(self, text: str) -> None:
        """Sees each line or command first. This and the next two hold nothing back from the owner."""

    def rationed(self, plan: Iterable[Turn]) -> Iterable[Turn]:
        """As much of a run as one command may ask for."""
        return plan

    def discreet(self, message: str) -> str:
        """An error or a notice, as this person may see it."""
        return message

    def unsaved(self, error: sa.exc.DBAPIError) -> str:
        return f"The chat could not be saved ({error.orig}); check the disk, then try again."

    async def delete(self, chat_id: str) -> None:
        await self.open(chat_id).close()
        self._open.pop(chat_id, None)
        self.archive.delete(chat_id)

    async def close(self) -> None:
        for conversation in list(self._open.values()):
            await conversation.close()
        self.models.close()
        self.archive.database.dispose()

    def _converse(self, chat: Chat) -> Conversation:
        conversation = Conversation(chat, self.models, Recall(self.archive.index_path(chat.id)))
        return self._open.setdefault(chat.id, conversation)
