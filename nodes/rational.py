"""Works out what the character knows or wants, and checks it against their card and what was said."""

import re
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import Any

from langgraph.runtime import Runtime

from nodes.prompt import Prompt
from nodes.question import NO_ECHO
from nodes.state import Context, MindState
from nodes.thinking import question_for, think
from story.card import facts_of, hints_at
from story.evidence import echoes, nearest_to

_WISH = re.compile(r"\bwants?:? (to [^\n*\"]{3,})", re.IGNORECASE)
_WILLING = re.compile(r"\bI can say,? (?:that )?[\W_]*(\w.*)")


async def rational(state: MindState, runtime: Runtime[Context]) -> dict[str, Any]:
    prompt = state["prompt"]
    question = question_for("rational", prompt)
    if prompt.asked:
        # Merely shown the likely answers, a model often invents another.
        likely = "" if prompt.evidence.touchy else prompt.reminder(prompt.evidence.clear)
        question = replace(question.sober(), favoured=prompt.telling(likely))
    else:
        question = replace(question, longest_echo=NO_ECHO)
    thought, update = await think("rational", question, state, runtime.context)
    wish = _WISH.search(thought)
    update["aim"] = wish[1].strip() if wish else ""
    return update | _checked(thought, prompt) if prompt.asked else update


def _checked(thought: str, prompt: Prompt) -> dict[str, Any]:
    evidence, willing = prompt.evidence, _WILLING.search(thought)
    said = willing[1].strip(' *"') if willing else ""
    said = said[:1].upper() + said[1:]
    # Given an answer in the third person, a reply stays in it, and so do the replies after it.
    third_person = said.startswith(f"{prompt.card.name} ")
    if prompt.cornered:
        return {} if third_person or hints_at(prompt.card, said, prompt.cue) else {"answer": said}
    source = partial(nearest_to, question=prompt.cue, name=prompt.card.name)
    # Having answered from the likeliest sentence, a model goes on to recite the others.
    likeliest = sorted(source(said, evidence.facts), key=evidence.facts.index)[:1]
    beginnings = accumulate(re.split("(?=[,;] )", said))
    kept = max(
        (part for part in beginnings if source(part, evidence.facts) == likeliest), key=len, default=said
    )
    if kept != said:  # an answer that only ran out of budget stays open, for the reply to finish
        said = f"{kept}."
    text = said or thought
    found = source(text, evidence.facts) or source(text, [*facts_of(prompt.card), *prompt.told], least=2)[:1]
    # Asked what its card does not say, a model recites whatever sentence it was shown.
    doubtful = found and found[0] in evidence.facts and found[0] not in evidence.clear
    recited = doubtful and not echoes(text, prompt.cue)
    if found and not recited and not third_person:
        return {"facts": found, "answer": said}
    # An answer with no source is an invention, which the reply would prefer to the card.
    return {"unfounded": bool(evidence.clear and said)}
