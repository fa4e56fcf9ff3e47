"""A character's mood, attitudes and aim, which carry from turn to turn."""

from pydantic import BaseModel

from story.notes import ALL, Notes

_SCALE = {
    -2: "angry furious hostile terrified panicked desperate hateful devastated disgusted betrayed enraged "
    "horrified heartbroken contemptuous despairing",
    -1: "wary anxious worried afraid scared fearful nervous sad guilty uneasy annoyed irritated frustrated "
    "suspicious tense hurt bitter cold jealous ashamed lonely concerned defensive distrustful sceptical "
    "skeptical impatient weary tired disappointed resentful upset confused apprehensive stressed gloomy",
    0: "neutral calm curious indifferent thoughtful surprised cautious focused determined serious guarded",
    1: "warm friendly hopeful amused content relieved grateful fond trusting proud playful cheerful "
    "confident protective sympathetic respectful pleased happy kind caring interested optimistic",
    2: "joyful delighted excited loving devoted elated thrilled ecstatic affectionate adoring",
}
VALENCE = {word: score for score, words in _SCALE.items() for word in words.split()}


class Feelings(BaseModel, frozen=True):
    mood: str = ""
    attitudes: dict[str, str] = {}
    aim: str = ""


def feelings_over_time(notes: Notes, name: str, limit: int, until: int = ALL) -> list[Feelings]:
    """Oldest first."""
    return [
        Feelings.model_validate_json(n.text) for n in reversed(notes.latest(name, "feelings", limit, until))
    ]
