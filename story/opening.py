"""The lines that a chat begins with."""

from settings.scene import NARRATOR
from story.chat import Chat
from story.line import Kind


def begin(chat: Chat) -> None:
    for line in chat.scene.opening:
        kind: Kind = "narrator" if line.speaker == NARRATOR else "character"
        chat.transcript.add(chat.next_line(line.speaker, kind, line.text))
