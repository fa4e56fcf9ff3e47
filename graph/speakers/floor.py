"""Who gets the floor, and when it goes back to the player."""

from collections.abc import Sequence

from .fairness import fairest, most_owed
from .flow import Flow
from .score import ratings
from .types import Choice, Member, Said

_SPOKEN_TO = "was spoken to"
_ADDRESS = 4.5  # lead in log-odds of a member whom another spoke to; only a large debt outweighs it
_EXTRA = 3  # replies in one run, beyond those the player asked for


def _asked_for(flow: Flow, back: int) -> Choice | None:
    """The next of those who still owe an answer to that turn."""
    if waiting := flow.unanswered(back):
        return Choice(waiting[0], _SPOKEN_TO)
    answered = set(flow.speakers[: back - 1])
    if back > 1 and not flow.addressed(back) and len(answered) < flow.reading(back).crowd:
        rest = [member for member in flow.free if member.name not in answered]
        if rest:
            return Choice(most_owed(flow, rest).name, "was asked, like everyone")
    return None


def claims(flow: Flow) -> dict[Choice, float]:
    """How natural each choice would be, before fairness. Whoever was just spoken to leads."""
    if addressed := flow.addressed(1):
        others = {Choice(m.name, "is next in turn"): 0.0 for m in flow.willing if m.name != addressed[0]}
        return {Choice(addressed[0], _SPOKEN_TO): _ADDRESS} | others
    return ratings(flow)


def choose(cast: Sequence[Member], talk: Sequence[Said], player: str) -> Choice:
    """Who speaks next. At least one member must be available; `talk` is oldest first."""
    flow = Flow(cast, talk, player)
    if not flow.free:
        raise ValueError("Nobody is available to speak.")
    # The player, or a narrator or moderator, is obeyed for as long as only those addressed have spoken.
    back = next((i for i, who in enumerate(flow.speakers, 1) if who not in flow.members), 0)
    if (
        back
        and (waiting := flow.unanswered(back))
        and {*flow.speakers[: back - 1]} <= {*flow.addressed(back)}
    ):
        return Choice(waiting[0], _SPOKEN_TO)
    return fairest(flow, claims(flow))


def follow_up(cast: Sequence[Member], talk: Sequence[Said], player: str) -> Choice | None:
    """Who else answers in the run that the player's last line began, or None to hand the floor back."""
    flow = Flow(cast, talk, player)
    if player not in flow.speakers:
        return None
    back = flow.speakers.index(player) + 1
    replies = next(i for i, line in enumerate(reversed(talk)) if line.speaker == player)
    addressed = flow.addressed(back)
    if replies >= (len(addressed) or flow.reading(back).crowd) + _EXTRA:
        return None
    if choice := _asked_for(flow, back):
        return choice

    last = flow.reading(1)
    if last.to[-1:] == (player,) and last.asks:
        return None
    for turn in range(1, back):
        if waiting := flow.unanswered(turn):
            return Choice(waiting[0], _SPOKEN_TO)
    if addressed or last.asks_you or replies != 1:
        return None
    others = [m for m in flow.free if m.talkativeness > 0 and m.name != flow.speaker(1)]
    return Choice(most_owed(flow, others).name, "has been quiet") if others else None
