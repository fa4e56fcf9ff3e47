"""Who would naturally speak when nobody was addressed: a weighted sum of named features."""

import json
from collections import Counter, defaultdict
from math import log, log1p
from pathlib import Path

from .flow import Flow
from .text import ends, topics
from .types import Choice

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
UNFITTED = {"concerned": 1.6, "talkative": 1.0}  # transcripts have no character cards to fit these on
WEIGHTS: dict[str, float] = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8")) | UNFITTED

# A feature is named "group" or "group: detail". The group that lifts the winner most is the reason.
_REASONS = {
    "partner": "is in the conversation",
    "recent": "is in the conversation",
    "new": "has not spoken yet",
    "quiet": "has been quiet",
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


def features(flow: Flow) -> dict[str, dict[str, float]]:
    """The features of each member who might speak.

    Their share of the whole talk is left out: it predicts well, but feeds on itself and makes one a hub.
    """
    last, previous, third = flow.reading(1), flow.reading(2), flow.reading(3)
    speaker, partner, speakers = flow.speaker(1), flow.speaker(2), flow.speakers
    turns, concern = Counter(speakers), _concern(flow)
    said = topics(ends(flow.text(1), 400))
    length = log1p(min(len(flow.text(1)), 400)) - log(40)

    def of(name: str) -> dict[str, float]:
        back = speakers.index(name) + 1 if name in turns else 0
        own = flow.text(back) if 0 < back <= 6 else ""
        found = {
            "quiet": log(back or len(speakers) + 1),
            "recent: three turns ago": back == 3,
            "recent: of the last ten turns": speakers[:10].count(name) / 10,
            "recent: was echoed": min(2, len(said & topics(ends(own, 200)))),
            "mentioned": name in last.about,
            "mentioned: a turn earlier": name in previous.about and back != 2,
            "called: a turn earlier": name in previous.to and back != 2,
            "called: by this speaker before": name in third.to,
            "concerned": concern[name],
            "talkative": log(max(flow.members[name].talkativeness, 0.01) / 0.5),
        }
        if not back:
            found |= {
                "new": 1,
                "new: after a greeting": last.greets,
                "new: to a crowd": last.crowd > 0,
                "new: silent all scene": log(max(1, len(speakers) / 12)),
            }
        if name == partner:
            found |= {
                "partner": 1,
                "partner: was asked": last.asks,
                "partner: was told 'you'": last.says_you,
                "partner: had asked": previous.asks,
                "partner: had said 'you'": previous.says_you,
                "partner: had addressed the speaker": speaker in previous.to,
                "partner: was cut off": own.rstrip().endswith(("-", "—", "…", "...", ",")),
                "partner: length of own turn": log1p(min(len(own), 400)) - log(40),
                "partner: length of last turn": length,
                "partner: length of exchange": log(min(flow.exchange(), 8) / 2),
                "partner: speaker just joined": turns[speakers[0]] == 1,
                "partner: was asked back": last.asks and len(flow.text(1)) < 20,
                "partner: size of cast": log(len(flow.cast) / 4),
            }
        return found

    return {member.name: of(member.name) for member in flow.willing}


def likeliest(flow: Flow) -> Choice:
    terms: dict[str, defaultdict[str, float]] = {}
    for name, found in features(flow).items():
        terms[name] = defaultdict(float)
        for feature, value in found.items():
            terms[name][feature.partition(":")[0]] += WEIGHTS.get(feature, 0) * value
    best = max(terms, key=lambda name: sum(terms[name].values()))
    lift = {group: sum(terms[best][group] - other[group] for other in terms.values()) for group in _REASONS}
    group = max(lift, key=lift.__getitem__)
    return Choice(best, _REASONS[group] if lift[group] > 0 else "is next in turn")
