"""The trigger rules. Everything is worked out from the lines, so a branch needs no state of its own."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from hashlib import blake2b

import regex

from settings.lore import LoreEntry, LoreRules
from story.heard import Heard
from story.lore.keys import Finder, Passage

REPLAYED_CYCLES = 8

_DECORATOR = regex.compile(r"^[ \t]*@@.*\n?", regex.MULTILINE)
_LOGIC: dict[str, Callable[[Iterable[bool]], bool]] = {
    "any": any,
    "all": all,
    "none": lambda found: not any(found),
    "not_all": lambda found: not all(found),
}


def triggered(
    entries: Sequence[LoreEntry],
    rules: LoreRules,
    character: str,
    lines: Sequence[Heard],
    budget: int,
    cost: Callable[[str], int],
) -> list[str]:
    """The lore for `character`'s next prompt, in order, costing no more than `budget` in all.

    `lines` is all that the character witnessed, oldest first. An empty `character` gets only what
    everybody knows.
    """
    scan = _Scan(rules, character, lines)
    known = [
        entry
        for entry in entries
        if entry.enabled and entry.delay <= scan.now and entry.is_known_by(character)
    ]
    cost = cache(cost)

    # Entries go by their place in `known`, and map to the moment at which they fired.
    fresh: dict[int, int] = {}
    idle: set[int] = set()
    for index, entry in enumerate(known):
        since = scan.fired_at(entry)
        if since is None:
            idle.add(index)
        elif scan.now - since <= entry.sticky:  # else cooling down
            fresh[index] = since

    fired: list[int] = []
    groups: set[str] = set()
    searched: set[str] = set()
    while True:
        # The first to fire keeps its group, so that a sticky winner is not drawn again on every line.
        for index in sorted(fresh, key=lambda i: (fresh[i], scan.roll("group", known[i], fresh[i]))):
            group = known[index].group
            if not group or group not in groups:
                groups.add(group)
                fired.append(index)
        kept = _within_budget([known[index] for index in sorted(fired)], budget, cost)
        # Only what fits is searched, which bounds the work on a book whose entries all name each other.
        news = {text for text, entry in kept if entry.triggers_lore} - searched
        if not (rules.recursion and news):
            return [text for text, _ in kept]
        searched |= news
        lore = Passage(sorted(searched))
        fresh = {index: scan.now for index in sorted(idle) if scan.fires_on_lore(known[index], lore)}
        idle -= fresh.keys()


def _within_budget(
    entries: Sequence[LoreEntry], budget: int, cost: Callable[[str], int]
) -> list[tuple[str, LoreEntry]]:
    """The most important entries that fit, each with its text, in the order of the prompt."""
    kept: dict[str, tuple[int, LoreEntry]] = {}
    for place, entry in sorted(enumerate(entries), key=lambda pair: -_priority(pair[1])):
        text = _DECORATOR.sub("", entry.content).strip()
        if text and text not in kept and cost(text) <= budget:
            budget -= cost(text)
            kept[text] = place, entry
    placed = sorted(kept.items(), key=lambda item: (item[1][1].order, item[1][0]))
    return [(text, entry) for text, (_, entry) in placed]


def _priority(entry: LoreEntry) -> int:
    return entry.order if entry.priority is None else entry.priority


def _secondary_holds(entry: LoreEntry, present: Callable[[str], bool]) -> bool:
    keys = [key for key in entry.secondary_keys if key.strip()]
    return not keys or _LOGIC[entry.secondary_logic](map(present, keys))


class _Scan:
    """One character's lines, as the rules see them. A moment is the number of lines heard by then."""

    def __init__(self, rules: LoreRules, character: str, lines: Sequence[Heard]) -> None:
        self.now = len(lines)
        self._rules = rules
        self._name = character.casefold()
        self._lines = lines
        self._finds = Finder(rules).finds
        self._passages: dict[tuple[int, int], Passage] = {}

    def fired_at(self, entry: LoreEntry) -> int | None:
        """When the chat set the entry off, if it fires now or its timers are still running."""
        timers = entry.sticky + entry.cooldown
        depth = self._depth(entry)
        if not entry.constant and not (
            entry.triggered_by_chat and depth and self._finds(entry.keys, entry, self._tail(depth + timers))
        ):
            return None
        if timers:
            return self._replay(entry)
        return self.now if self._passes(entry, self._tail(depth)) else None

    def fires_on_lore(self, entry: LoreEntry, lore: Passage) -> bool:
        if not entry.triggered_by_lore:
            return False
        chat = self._tail(self._depth(entry))
        # With secondary keys, the lore may supply the half of the condition that the chat lacks.
        named = self._finds(entry.keys, entry, lore) or (
            entry.secondary_keys and entry.triggered_by_chat and self._finds(entry.keys, entry, chat)
        )
        return bool(named) and self._passes(entry, chat, lore)

    def roll(self, purpose: str, entry: LoreEntry, moment: int) -> float:
        """A number in [0, 100), always the same for this entry after this line."""
        seed = (purpose, self._lines[moment - 1].id if moment else None, entry.content)
        return int.from_bytes(blake2b(ascii(seed).encode(), digest_size=4).digest()) * 100 / 2**32

    def _passes(self, entry: LoreEntry, *passages: Passage) -> bool:
        """Whether an entry whose key has come up meets its other conditions."""

        def present(key: str) -> bool:
            return any(self._finds([key], entry, passage) for passage in passages)

        return (entry.constant or _secondary_holds(entry, present)) and self._lucky(entry, self.now)

    def _lucky(self, entry: LoreEntry, moment: int) -> bool:
        return entry.probability == 100 or self.roll("chance", entry, moment) < entry.probability

    def _replay(self, entry: LoreEntry) -> int | None:
        """`fired_at` for an entry with timers, by running them over the recent lines."""
        cycle = 1 + entry.sticky + entry.cooldown
        depth = self._depth(entry)
        # The start moves in large steps. If it slid, so would the rhythm of an entry that always fires.
        step = REPLAYED_CYCLES * cycle
        moment = max(entry.delay, (self.now // step - 1) * step)
        recent = range(max(0, moment - depth), self.now)

        @cache
        def mentions(key: str) -> list[int]:
            return [at for at in recent if self._finds([key], entry, self._passage(at, at + 1))]

        def present(key: str) -> bool:
            return bisect_left(mentions(key), moment - depth) < bisect_left(mentions(key), moment)

        while moment <= self.now:
            called = entry.constant or (any(map(present, entry.keys)) and _secondary_holds(entry, present))
            if not (called and self._lucky(entry, moment)):
                moment += 1
                continue
            # In a group others may speak first, and an entry must not cool down before it has been used.
            held = 1 + entry.sticky
            until = moment + (cycle if self._spoke(moment, moment + held) else held)
            if until > self.now:
                return moment
            moment = until
        return None

    def _spoke(self, start: int, stop: int) -> bool:
        return not self._name or any(
            line.speaker.casefold() == self._name for line in self._lines[start:stop]
        )

    def _depth(self, entry: LoreEntry) -> int:
        return self._rules.scan_depth if entry.scan_depth is None else entry.scan_depth

    def _tail(self, length: int) -> Passage:
        return self._passage(max(0, self.now - length), self.now)

    def _passage(self, start: int, stop: int) -> Passage:
        if (start, stop) not in self._passages:
            named = self._rules.search_names
            texts = [
                f"{line.speaker}: {line.text}" if named else line.text for line in self._lines[start:stop]
            ]
            self._passages[start, stop] = Passage(texts)
        return self._passages[start, stop]
