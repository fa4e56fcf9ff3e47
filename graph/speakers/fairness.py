"""Keeps the floor open. Left alone, the likeliest speaker is nearly always one of the last two."""

from .flow import Flow
from .types import Choice, Member

_SPEECH = 120  # characters; a longer turn is a speech rather than a quip
_RECENT = 60  # replies over which shares are compared
LIM = [4, 6, 8]


def _credit(flow: Flow, member: Member) -> float:
    """Recent replies that the member's talkativeness is worth, less those they had."""
    recent = flow.replies[:_RECENT]
    total = sum(m.talkativeness for m in flow.cast if m.available) or 1
    return len(recent) * member.talkativeness / total - recent.count(member.name)


def most_owed(flow: Flow, among: list[Member]) -> Choice:
    member = max(among, key=lambda m: (m.name not in flow.replies, (flow.quiet(m.name) + 1) * m.talkativeness))
    return Choice(member.name, "has been quiet")


def opening(flow: Flow, favourite: str) -> Choice | None:
    """Someone else to speak in place of `favourite`, when the talk has closed in on a few."""
    others = [m for m in flow.willing if m.name != favourite and m.talkativeness > 0]
    if not others:
        return None
    run = flow.exchange()
    limit = LIM[0] if min(len(flow.text(1)), len(flow.text(2))) > _SPEECH else LIM[1]
    if favourite == flow.speaker(2) and run % limit == 0:
        return most_owed(flow, others)
    return None
