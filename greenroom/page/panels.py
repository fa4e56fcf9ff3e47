"""What stands around the chat: the cast, the saved chats, the scenes on offer and commands' answers."""

from datetime import date, datetime

from engines.voices import BROWSER, has_kokoro
from graph.session import Session
from graph.studio import Studio
from greenroom.markup import html
from greenroom.page.plot import curves
from greenroom.page.reader import Reader
from nodes.events import Event, Mind
from settings.errors import GreenroomError
from settings.scene import Scene
from story.chat import Chat
from story.feelings import feelings_over_time

MOST_LISTED = 100


class Panels:
    def __init__(self, session: Session, reader: Reader, public: bool) -> None:
        self._session = session
        self._reader = reader
        self.public = public
        self.search = ""
        self.models: list[str] = []
        self.welcome = untouched(session.studio, session.chat) and len(session.studio.archive.find()) == 1
        self._scenes = ""
        # Each is kept with what it was drawn from.
        self._cast: tuple[object, str] = (None, "")
        self._chats: tuple[object, str] = (None, "")
        self._moods: tuple[object, dict[str, str]] = (None, {})
        if self.welcome:
            self.offer_scenes()

    @property
    def engine(self) -> str:
        """The speech engine on offer beside the browser's, if any. A visitor never has one."""
        chosen = self._session.studio.models.settings.voices
        return "" if self.public else chosen if chosen != BROWSER else "kokoro" if has_kokoro() else ""

    def offer_scenes(self) -> None:
        library, scenes = self._session.studio.library, dict[str, Scene | str]()
        for name in list(library.scene_files())[:MOST_LISTED]:
            try:
                scenes[name] = library.scene(name)
            except GreenroomError as error:
                scenes[name] = str(error)
        self._scenes = html("scenes", scenes=scenes, public=self.public)

    def sides(self) -> dict[str, str]:
        chat, reader = self._session.chat, self._reader
        shown = (chat.scene, chat.muted, chat.absent, self.models, reader.voices, reader.speech)
        if shown != self._cast[0]:
            options = {"models": self.models, "engine": self.engine, "public": self.public}
            self._cast = shown, html("cast", chat=chat, reader=reader, **options)
        if not (self._session.conversation.busy and self._chats[0] == self.search):  # a run changes nothing
            found = self._session.studio.archive.find(self.search)[:MOST_LISTED]
            self._chats = self.search, html("chats", chats=found, current=chat.id, when=_when)
        return {"cast": self._cast[1], "scenes": self._scenes, "chats": self._chats[1]}

    def moods(self) -> list[list[str]]:
        """Each of the cast, with their mood."""
        chat = self._session.chat
        if (moment := (chat.id, chat.transcript.head, chat.scene.names)) != self._moods[0]:
            latest = {name: feelings_over_time(chat.notes, name, 1) for name in chat.scene.names}
            self._moods = moment, {name: "".join(f.mood for f in found) for name, found in latest.items()}
        return [list(pair) for pair in self._moods[1].items()]

    def answers(self, answers: list[Event]) -> str:
        scene = self._session.chat.scene
        return "".join(
            html("answer", event=answer, curves=curves(scene, answer) if isinstance(answer, Mind) else None)
            for answer in answers
        )


def untouched(studio: Studio, chat: Chat) -> bool:
    """Whether this is a chat of the default scene, just as it was made."""
    transcript, scene = chat.transcript, chat.scene
    unplayed = (
        len(transcript.branch) == len(scene.opening)
        and transcript.tip(transcript.head) == transcript.head
        and all(len(transcript.takes(line)) == 1 for line in transcript.branch)
    )
    try:
        return unplayed and chat.title == scene.title and chat.written == studio.library.scene()
    except GreenroomError:
        return False


def _when(moment: float) -> str:
    then = datetime.fromtimestamp(moment)
    return f"Today, {then:%H:%M}" if then.date() == date.today() else f"{then.day} {then:%b %Y}"
