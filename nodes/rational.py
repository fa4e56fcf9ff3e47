"""Works out what the character knows or wants, and checks it against their card and what was said."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

from langgraph.runtime import Runtime

from nodes.question import NO_ECHO
from nodes.state import Context, MindState
from nodes.thinking import question_for, think
from story.card import facts_of, nearest_to
from story.words import sentences

LOOK_BACK = 60
_WISH = re.compile(r"\bwants?:? (to [^\n*\"]{3,})", re.IGNORECASE)


async def rational(state: MindState, runtime: Runtime[Context]) -> dict[str, Any]:
    prompt = state["prompt"]
    question = question_for("rational", prompt)
    question = question.sober() if prompt.asked else replace(question, longest_echo=NO_ECHO)
    thought, update = await think("rational", question, state, runtime.context)
    wish = _WISH.search(thought)
    update["aim"] = wish[1].strip() if wish else ""
    if prompt.asked:
        # Replies are no evidence: a model's own inventions would come back as facts.
        lines = [*prompt.recalled, *prompt.view.lines[prompt.start : -1][-LOOK_BACK:]]
        told = [part for line in lines if line.kind != "character" for part in sentences(line.text)]
        statements = [*facts_of(prompt.card), *(part for part in told if "?" not in part)]
        source = partial(nearest_to, thought, question=prompt.cue, name=prompt.card.name)
        update["facts"] = source(statements, least=2) or source(prompt.facts or statements)
        # Knowledge with no source is an invention, which the reply would prefer to the card.
        update["unfounded"] = bool(prompt.facts) and not update["facts"] and " knows " in thought
    return update
