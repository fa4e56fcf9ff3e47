"""What every way in shares: the saved chats, the models, and one `Conversation` for each open chat."""

from weakref import WeakValueDictionary

from engines.models import Models
from graph.conversation import Conversation
from settings.home import home
from settings.library import load_scene
from settings.scene import Scene
from settings.servers import load_settings
from story.archive import Archive
from story.chat import Chat
from story.recall import Recall


class Studio:
    def __init__(self) -> None:
        self.models = Models(load_settings())
        self.archive = Archive(home())
        self._open: WeakValueDictionary[str, Conversation] = WeakValueDictionary()

    def create(self, scene: Scene, afresh: bool = False) -> Conversation:
        return self._converse(self.archive.create(scene, afresh))

    def open(self, chat_id: str) -> Conversation:
        return self._open.get(chat_id) or self._converse(self.archive.open(chat_id))

    def latest(self) -> Conversation:
        """The chat last played, or a first one."""
        saved = self.archive.find()
        return self.open(saved[0].id) if saved else self.create(load_scene())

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
