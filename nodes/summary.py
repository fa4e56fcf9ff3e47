"""Folds the lines that have left a character's window into their notes, a large step at a time."""

from bisect import bisect_right

from engines.base import ModelError
from engines.tokens import clip
from nodes.calling import Answer
from nodes.cleaning import without_reasoning
from nodes.passages import passage
from nodes.prompt import Prompt
from nodes.question import Question
from nodes.wording import defused, render
from story.line import Line
from story.notes import Note

STEPS_PER_REPLY = 3  # so that catching up on a long chat cannot run up a bill


def unsummarised(prompt: Prompt) -> list[Line]:
    covered = prompt.view.summary.line_id if prompt.view.summary else 0
    lines = prompt.view.lines
    return lines[bisect_right(lines, covered, key=lambda line: line.id) : prompt.start]


async def summarise(prompt: Prompt) -> tuple[Line, Note]:
    """The next summary, and the last line that it covers."""
    view, budget = prompt.view, prompt.history_budget
    rows: list[str] = []
    for line in unsummarised(prompt):
        if rows and line.tokens > budget:
            break
        rows.append(clip(passage(line), budget))
        budget, last = budget - line.tokens, line
    earlier = (
        [(f"Earlier notes:\n{clip(defused(view.summary.text), prompt.memory_budget)}",)]
        if view.summary
        else []
    )
    task = render("summary", name=view.name, words=max(10, prompt.memory_budget // 2))
    answer = Answer(
        "summary",
        Question(
            prompt.engine, ((prompt.stage,), *earlier, tuple(rows), (task,)), prompt.memory_budget
        ).sober(),
    )
    text = without_reasoning(await answer.listen(background=True)).strip()
    if not text:
        raise ModelError(f"{prompt.engine.name} sent an empty summary.")
    return last, Note(view.name, "summary", text)
