"""The lines that a chat begins with: the scene's opening, or else each character's greeting."""

from settings.character import Character
from settings.scene import NARRATOR, Scene
from story.chat import Chat
from story.line import Kind, Line
from story.transcript import Draft


def begin(chat: Chat) -> None:
    if chat.scene.muted:
        chat.update(muted=sorted(set(chat.scene.muted).intersection(chat.scene.names)))
    for line in chat.scene.opening:
        kind: Kind = "narrator" if line.speaker == NARRATOR else "character"
        chat.transcript.add(chat.next_line(line.speaker, kind, line.text))
    greet(chat)


def greet(chat: Chat) -> list[Line]:
    """While nothing else has been said, lets those greet who have not. Other greetings become takes."""
    greetings = {name: _greetings(chat.scene, chat.scene.member(name)) for name in chat.available}
    said = chat.transcript.branch
    if chat.scene.opening or any(line.text not in greetings.get(line.speaker, ()) for line in said):
        return []
    drafts: list[Draft] = []
    last = None
    for name, texts in greetings.items():
        if texts and all(line.speaker != name for line in said):
            takes = [Draft(chat.next_line(name, "character", text), last) for text in texts]
            last = len(drafts)
            drafts += takes
    if last is not None:
        chat.transcript.graft(drafts, last)
    return chat.transcript.branch[len(said) :]


def _greetings(scene: Scene, card: Character) -> list[str]:
    texts = (*(card.group_greetings if len(scene.cast) > 1 else ()), *card.greetings)
    return list(filter(None, map(str.strip, texts)))
