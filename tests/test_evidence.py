"""Which sentences a question brings to mind, with the real encoders."""

import pytest

from settings.character import Character
from story.evidence import bearing_on, study
from story.line import Line

MARA = Character(
    name="Mara",
    personality="Warm and stubborn. Wasps make her scream. She drinks only cider.",
    background="She was born in Oporto. Her brother Tom is a judge. She keeps a parrot.",
    secret="She put out the light.",
)
TOLD = ['Jo said "I left my umbrella at the chapel."', "The ferry leaves at noon."]


@pytest.mark.parametrize(
    ("question", "found"),
    [
        ("Mara, what are you afraid of?", "Wasps make her scream."),
        ("Do you have any pets?", "She keeps a parrot."),
        ("Where did I leave my umbrella?", TOLD[0]),
        ("When does the ferry go?", TOLD[1]),
        ("Shall we go on?", None),
        ("Who put out the light?", None),
    ],
)
def test_a_question_finds_its_answer_by_meaning_or_nothing_and_never_the_secret(question, found):
    study([MARA])
    line = Line("Jo", question, "player", frozenset({"Mara"}))
    assert next(iter(bearing_on(line, MARA, TOLD)), None) == found
