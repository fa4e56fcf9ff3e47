"""Tells a question about somebody's life, which their card may answer, from one about the moment."""

from functools import cache

import numpy as np

from engines.encoders import ENGLISH

# Model-written examples. A question is of the kind whose mean it is nearer to.
_ABOUT_LIFE = (
    "Where did you grow up?",
    "What is your favourite colour?",
    "Do you have a wife?",
    "What did you do for a living?",
    "What are you scared of?",
    "Who taught you your trade?",
    "How did you lose your arm?",
    "What do you do for fun?",
    "What is your dog called?",
    "What do you dream of becoming?",
    "What do you always carry?",
    "Who is your best friend?",
)
_ABOUT_NOW = (
    "What do you make of this?",
    "Should we run?",
    "Can you help me lift it?",
    "Did you see that?",
    "What happens next?",
    "Are you hurt?",
    "Why would you say such a thing?",
    "Would you like some tea?",
    "Who did this?",
    "Is it safe here?",
    "What do you mean?",
    "Where is everybody?",
)


def is_personal(question: str) -> bool:
    life, now = kinds()
    return bool((_vector(question) - (life + now) / 2).dot(life - now) > 0)


@cache
def kinds() -> list[np.ndarray]:
    return [np.mean(list(map(_vector, examples)), axis=0) for examples in (_ABOUT_LIFE, _ABOUT_NOW)]


def _vector(question: str) -> np.ndarray:
    return ENGLISH.load().embed(ENGLISH.query_form.format(text=question))
