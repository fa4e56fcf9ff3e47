"""Who would naturally speak when nobody was addressed: a weighted sum of named features."""

import json
import re
from collections import Counter, defaultdict
from math import log
from pathlib import Path

from .flow import Flow
from .text import ends, fold, topics
from .types import Choice

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
# Transcripts have no character cards and no player to fit these on.
UNFITTED = {"concerned": 1.6, "talkative": 1.0, "partner: had asked the player": 1.5}
WEIGHTS: dict[str, float] = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8")) | UNFITTED

_LATELY = 16  # turns searched for echoes
_INNER_WORD = re.compile(r"(?<=[\w,] )\w{3,}|\b\w{3,}(?=[,!?])")  # not just any first word of a sentence

# A feature is named "group" or "group: detail". The group that lifts the winner most is the reason.
_REASONS = {
    "partner": "is in the conversation",
    "recent": "is in the conversation",
    "new": "has not spoken yet",
    "mentioned": "was mentioned",
    "called": "was spoken to earlier",
    "concerned": "cares about this",
    "talkative": "is talkative",
}


def _concern(flow: Flow) -> dict[str, float]:
    """Words of the last turn found on each card. One that several cards hold counts for little."""
    said = topics(ends(flow.text(1), 400))
    hits = {m.name: said & (topics(m.concerns) | topics(m.role)) for m in flow.cast}
    cards = Counter(word for words in hits.values() for word in words)
    return {name: min(2, sum(cards[word] ** -2 for word in sorted(words))) for name, words in hits.items()}


def _echoes(flow: Flow) -> dict[str, float]:
    """Words of the last turn that each speaker used lately. A word in many turns counts for little."""
    said = topics(ends(flow.text(1), 200))
    users = defaultdict(list)
    for back, who in enumerate(flow.speakers[1:_LATELY], 2):
        for word in sorted(said & topics(ends(flow.text(back), 200))):
            users[word].append(who)
    return {name: min(2, sum(1 / len(u) for u in users.values() if name in u)) for name in flow.members}


def _nicknamed(flow: Flow) -> set[str]:
    """Those whose name starts like a capitalised word of the last turn: "Til" or "Tils" for Tilly."""
    words = {fold(word) for word in _INNER_WORD.findall(ends(flow.text(1), 200)) if word.istitle()}
    starts = {word[:3] for word in words.difference(map(fold, flow.members))}
    return {name for name in flow.members if fold(name)[:3] in starts}


def _length(text: str) -> float:
    return log((min(len(text), 400) + 1) / 40)


def features(flow: Flow) -> dict[str, dict[str, float]]:
    """The features of each member who might speak."""
    last, previous, third = flow.reading(1), flow.reading(2), flow.reading(3)
    speaker, partner, speakers = flow.speaker(1), flow.speaker(2), flow.speakers
    concern, echoes, nicknamed = _concern(flow), _echoes(flow), _nicknamed(flow)
    turns: defaultdict[str, list[int]] = defaultdict(list)
    for back, who in enumerate(speakers, 1):
        turns[who].append(back)
    unheard = sum(member.name not in turns for member in flow.willing)
    sizes = {who: sum(min(len(flow.text(back)), 400) for back in backs) for who, backs in turns.items()}
    # Who came next, the other times that these two had just spoken.
    sequels = [speakers[i - 1] for i in range(1, len(speakers)) if speakers[i : i + 2] == speakers[:2]]

    def of(name: str) -> dict[str, float]:
        found = {
            "mentioned": name in last.about,
            "mentioned: by a nickname": name in nicknamed,
            "called: a turn earlier": name in previous.to and name != partner,
            "called: two turns earlier": name in third.to,
            "concerned": concern[name],
            "talkative": log(max(flow.members[name].talkativeness, 0.01) / 0.5),
        }
        if backs := turns.get(name):
            found |= {
                "recent: turns ago": log(backs[0]),
                "recent: share of the last turns": sum(0.9**back for back in backs) / 9,
                "recent: share of the words": sizes[name] / (sum(sizes.values()) + 200),
                "recent: follows these two": sequels.count(name) / (len(sequels) + 2),
                "recent: was echoed": echoes[name],
                "recent: was cut off": flow.text(backs[0]).rstrip().endswith(("-", "—", "…", "...", ",")),
            }
        else:
            found |= {
                "new": 1,
                "new: one of several": log(unheard),
                "new: to a crowd": last.crowd > 0,
                "new: silent all scene": log(max(1, len(speakers) / 12)),
            }
        if name == partner:
            found |= {
                "partner": 1,
                "partner: was asked": flow.text(1).rstrip().endswith(("?", "?!", "？", "؟")),
                "partner: had asked": previous.asks,
                "partner: had asked the player": previous.asks_you and speaker == flow.player,
                "partner: had greeted": previous.greets,
                "partner: had addressed the speaker": speaker in previous.to,
                "partner: length of own turn": _length(flow.text(2)),
                "partner: length of last turn": _length(flow.text(1)),
                "partner: length of exchange": log(min(flow.exchange(), 8) / 2),
                "partner: speaker just joined": len(turns[speakers[0]]) == 1,
            }
        return found

    return {member.name: of(member.name) for member in flow.willing}


def ratings(flow: Flow) -> dict[Choice, float]:
    """Each willing member's log-odds of speaking next."""
    terms: dict[str, defaultdict[str, float]] = {}
    for name, found in features(flow).items():
        terms[name] = defaultdict(float)
        for feature, value in found.items():
            terms[name][feature.partition(":")[0]] += WEIGHTS.get(feature, 0) * value
    means = {group: sum(own[group] for own in terms.values()) / len(terms) for group in _REASONS}

    def reason(own: dict[str, float]) -> str:
        lifts = {group: own[group] - mean for group, mean in means.items() if own[group] > max(0, mean)}
        return _REASONS[max(lifts, key=lifts.__getitem__)] if lifts else "is next in turn"

    return {Choice(name, reason(own)): sum(own.values()) for name, own in terms.items()}
