"""Who speaks in a run, and for how long. Each plan is a lazy series of turns."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from graph import speakers
from graph.speakers import Choice, Member, Said
from nodes.pace import Pace
from nodes.state import Turn
from settings.errors import GreenroomError
from settings.scene import NARRATOR
from story.chat import Chat, is_hidden
from story.repetition import stalled

MAX_TURNS = 500
MAX_ROUNDS = 10
LOOK_BACK = 200
DUET_TURNS = 4


def turn_for(chat: Chat, choice: Choice) -> Turn:
    return Turn(chat.next_line(choice.name, "character"), choice.reason)


def answers(chat: Chat) -> Iterator[Turn]:
    """The replies to a line of the player's."""
    if chat.scene.order == "list":
        yield from rounds(chat, 1)
    elif chat.scene.order == "natural":
        choice: Choice | None = next_speaker(chat)
        passed = set()
        while choice and choice.name not in passed:
            yield turn_for(chat, choice)
            if _passed(chat):
                passed.add(choice.name)
            if not chat.available:
                return
            choice = speakers.follow_up(_members(chat), _talk(chat), chat.scene.player.name)


def rounds(chat: Chat, count: int) -> Iterator[Turn]:
    _require_somebody(chat)
    for _ in range(count):
        for name in chat.scene.names:
            if name in chat.available:
                yield turn_for(chat, Choice(name, "is next in the list"))


def autoplay(chat: Chat, turns: int, on_end: Callable[[str], None]) -> Iterator[Turn]:
    passed: set[str] = set()
    spoke: list[str] = []
    while len(spoke) < turns:
        if chat.scene.steer and not passed and stalled(chat.transcript.branch):
            yield Turn(chat.next_line(NARRATOR, "narrator"), "steps in, since the scene has stalled")
        choice = next_speaker(chat, leaving_out=passed | _duet(chat, spoke, passed))
        head = chat.transcript.head
        yield turn_for(chat, choice)
        if chat.transcript.head == head and chat.available:  # it was withdrawn before it appeared
            continue
        spoke.append(choice.name)
        passed = passed | {choice.name} if _passed(chat) else set()
        if passed.issuperset(chat.available):
            return on_end("Everybody has passed." if passed else "Nobody is left to speak.")
    return on_end(f"Autoplay has paused after {turns} turn{'s' * (turns > 1)}; /auto goes on.")


def _duet(chat: Chat, spoke: list[str], passed: set[str]) -> set[str]:
    """Two who have had the floor to themselves, while somebody else could use it."""
    pair = set(spoke[-DUET_TURNS:])
    others = set(chat.available) - pair - passed
    waiting = any(card.talkativeness and card.name in others for card in chat.scene.cast)
    return pair if len(spoke) >= DUET_TURNS and len(pair) == 2 and waiting else set()


def paced(plan: Iterator[Turn], pace: Pace) -> Iterator[Turn]:
    pace.begin()
    return (replace(turn, pace=pace) for turn in plan)


def next_speaker(chat: Chat, draft: str | None = None, leaving_out: Collection[str] = ()) -> Choice:
    """Who would speak now, or after the player has said `draft`."""
    _require_somebody(chat)
    player = chat.scene.player.name
    members = _members(chat, leaving_out)
    talk = [*_talk(chat), *([] if draft is None else [Said(player, draft)])]
    if chat.scene.order != "list":
        return speakers.choose(members, talk, player)
    names = chat.scene.names
    after = names.index(talk[-1].speaker) + 1 if talk and talk[-1].speaker in names else 0
    return Choice(
        next(m.name for m in members[after:] + members[:after] if m.available), "is next in the list"
    )


def _require_somebody(chat: Chat) -> None:
    if not chat.available:
        raise GreenroomError(
            "Everyone is muted or away, so nobody can speak; use /unmute NAME or /enter NAME."
        )


def _members(chat: Chat, leaving_out: Collection[str] = ()) -> list[Member]:
    available = set(chat.available).difference(leaving_out) or chat.available
    return [
        Member(
            card.name,
            card.aliases,
            card.role,
            f"{card.personality} {card.background} {card.aim} {card.stance}",
            card.talkativeness,
            card.name in available,
        )
        for card in chat.scene.cast
    ]


def _talk(chat: Chat) -> list[Said]:
    """A pass counts as a turn taken. A whisper calls on its listener, whoever its words may name."""
    recent = chat.transcript.branch[-LOOK_BACK:]
    return [
        Said(line.speaker, " ".join(f"@{name}" for name in line.listeners) if line.whisper else line.text)
        for line in recent
        if line.status != "incomplete" and not is_hidden(line)
    ]


def _passed(chat: Chat) -> bool:
    return chat.transcript.branch[-1].status == "skipped"
