"""Keeps the floor open. Left alone, the likeliest speaker is nearly always one of the last two."""

from statistics import fmean

from .flow import WINDOW, Flow
from .types import Choice, Member

# A round is as many replies as there are members available.
_MEMORY = 5  # rounds over which shares are compared
_MOST_DEBT = 3  # replies; an old imbalance must not outweigh everything that is said
_QUIP, _SPEECH = 65, 100  # bytes: about 13 and 20 words
_PACE = 6  # replies over which the pace is taken
_PRESSURE = 2.0  # log-odds for each reply owed, when all of those are speeches
_DUET = 12  # turns that two speakers may have to themselves
_REST = 4  # turns after that in which debts weigh fully
_PATIENCE = 8  # rounds that a member may sit out


def _debts(flow: Flow) -> dict[str, float]:
    """The replies that each member's talkativeness is worth, less those they had.

    The present wait counts twice, which spreads a member's turns out and lets a small share add up to one.
    """
    recent = flow.replies[: _MEMORY * len(flow.shares)]
    return {
        name: (len(recent) + flow.quiet(name)) * share - recent.count(name)
        for name, share in flow.shares.items()
    }


def most_owed(flow: Flow, among: list[Member]) -> Member:
    debts = _debts(flow)
    return max(among, key=lambda m: (m.talkativeness > 0 and m.name not in flow.replies, debts[m.name]))


def _size(text: str) -> int:
    """In bytes, which follow words across scripts better than characters do. A pass uses a whole turn."""
    return min(len(text[:_SPEECH].encode(errors="replace")), _SPEECH) or _SPEECH


def _pressure(flow: Flow) -> float:
    """How much a debt weighs. Sitting out a few quips is natural; sitting out a few speeches is not."""
    # Once a long exchange is broken, the same two would otherwise take it straight up again.
    if flow.exchange() < _DUET <= max(flow.exchange(back) for back in range(2, 2 + _REST)):
        return _PRESSURE
    backs = [back for back, who in enumerate(flow.speakers, 1) if who in flow.members][:_PACE]
    sizes = [_size(flow.text(back)) for back in backs] + [_QUIP] * (_PACE - len(backs))
    return _PRESSURE * (max(0, fmean(sizes) - _QUIP) / (_SPEECH - _QUIP)) ** 2


def _overdue(flow: Flow) -> list[Member]:
    """Those of whom one must be heard now, however quick the talk.

    Each limit falls due at intervals, not from then on, so that a member whom the director keeps
    overruling does not block every later choice.
    """
    outside = [m for m in flow.willing if m.talkativeness > 0 and m.name not in flow.speakers[:2]]
    size, replies = len(flow.shares), len(flow.replies)

    unheard = [m for m in outside if m.name not in flow.replies]
    if unheard and replies in range(3 * size, 5 * size, 2):  # everyone is in by the end of the fifth round
        return unheard
    waits = {m: (flow.clock if m in unheard else flow.quiet(m.name)) for m in outside}
    if late := [m for m, wait in waits.items() if wait and wait % (_PATIENCE * size) == 0]:
        return late

    run = flow.exchange()
    if run >= WINDOW // 2:  # someone has joined a long talk between two
        return outside
    if flow.speaker(1) not in flow.members:
        run -= run % 2  # with the player, only every other turn is ours to give
    return outside if run and run % _DUET == 0 else []


def fairest(flow: Flow, claims: dict[Choice, float]) -> Choice:
    """The best claim once debts are added, so that the floor changes hands where claims are close."""
    debts, pressure = _debts(flow), _pressure(flow)

    def with_debt(choice: Choice) -> tuple[float, float]:
        debt = debts[choice.name]
        return claims[choice] + pressure * max(-_MOST_DEBT, min(debt, _MOST_DEBT)), debt

    overdue = _overdue(flow)
    name = most_owed(flow, overdue).name if overdue else max(claims, key=with_debt).name
    favourite = max(claims, key=claims.__getitem__)
    return favourite if name == favourite.name else Choice(name, "has been quiet")
