"""Keeps the floor open. Left alone, the likeliest speaker is nearly always one of the last two."""

from .flow import Flow
from .text import ends, fold
from .types import Choice, Member

_SPEECH = 100  # characters; a longer turn is a speech rather than a quip
_RECENT = 100  # replies over which shares are compared


def _share(flow: Flow, member: Member) -> float:
    return member.talkativeness / (sum(m.talkativeness for m in flow.cast if m.available) or 1)


def _credit(flow: Flow, member: Member) -> float:
    """The recent replies that a member's talkativeness is worth, less those they had."""
    recent = flow.replies[:_RECENT]
    return len(recent) * _share(flow, member) - recent.count(member.name)


def most_owed(flow: Flow, among: list[Member]) -> Member:
    def owed(member: Member) -> tuple[bool, float]:
        unheard = member.talkativeness > 0 and member.name not in flow.replies
        return unheard, _credit(flow, member) + (flow.quiet(member.name) + 1) * _share(flow, member)

    return max(among, key=owed)


def _repeats(flow: Flow, back: int) -> bool:
    words, *earlier = (set(fold(ends(flow.text(back + i), _SPEECH)).split()) for i in range(3))
    return any(2 * len(words & other) >= len(words | other) > 0 for other in earlier)


def _drags(flow: Flow) -> bool:
    """Three of the last four turns were a speech, a repeat, or a call on someone by name."""
    heavy = (
        len(flow.text(back)) > _SPEECH or bool(flow.addressed(back)) or _repeats(flow, back)
        for back in range(1, 5)
    )
    return sum(heavy) >= 3


def _overdrawn(flow: Flow, member: Member, owed: Member) -> bool:
    """Whether `member` is so far ahead of `owed` as to yield. A lively exchange is left to run."""
    credit = _credit(flow, member)
    lead = _credit(flow, owed) - credit if credit < 0 else 0
    if member.name in flow.addressed(1):
        return lead > 3 and _drags(flow)
    if flow.speaker(1) not in flow.members:
        answering = member.name == flow.speaker(2) and flow.reading(2).asks_you
        return lead > 2 and not answering
    if lead > 2 and owed.talkativeness != member.talkativeness:
        return True
    rally = member.name == flow.speaker(2) and flow.exchange() >= 4 and _credit(flow, owed) > 0
    return (lead > 1.5 or rally) and _drags(flow)


def _closed_circle(flow: Flow) -> list[str]:
    """The few who have just used up their time together, if any.

    The floor is offered once a period, not from then on, so that a member who passes, or whom
    the director overrules, does not block every later choice.
    """
    voices = list(dict.fromkeys(flow.speakers))
    for size in range(2, len(voices) + 1):
        run = flow.speakers.index(voices[size]) if size < len(voices) else flow.clock
        if size > 2:
            due = run % (3 * size * (size - 1)) == 0
        elif flow.exchange() >= _RECENT:  # someone has joined a long talk between two
            due = True
        else:
            if flow.speaker(1) not in flow.members:
                run -= run % 2  # with the player, only every other turn is ours to give
            asked, put_off = flow.reading(1).asks, flow.reading(3).asks  # a question gets its answer first
            due = (run % 8 == 6 and not asked) or (run % 8 == 0 and put_off)
        if due:
            return voices[:size]
    return []


def opening(flow: Flow, favourite: Choice) -> Choice | None:
    """Someone to speak in place of the favourite, when the talk has closed in on a few."""
    member = flow.members[favourite.name]
    others = [m for m in flow.willing if m is not member and m.talkativeness > 0]
    if not others:
        return None
    owed = most_owed(flow, others)
    if _overdrawn(flow, member, owed):
        return Choice(owed.name, "has been quiet")
    circle = _closed_circle(flow)
    outside = [m for m in others if m.name not in circle]
    if member.name in circle and outside:
        return Choice(most_owed(flow, outside).name, "has been quiet")
    return None
