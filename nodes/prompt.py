"""The one prompt builder. It reads a view and nothing else, and puts what changes least first.

    stage | card, summary | transcript | asides, memories, state | lore, recalled lines | last line | task

On a server that caches a single prefix, the card and summary follow the transcript instead, so that all
speakers share everything before them.
"""

import copy
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from engines.base import Engine
from engines.tokens import clip
from nodes.passages import fitting, passage, placed, section
from nodes.question import REASONING_SHARE, TEMPLATE_TOKENS, Question, cost
from nodes.window import asides, window_start
from nodes.wording import defused, render
from settings.character import Character
from settings.errors import GreenroomError
from story.card import gives_away
from story.evidence import LOOK_BACK, Evidence
from story.line import Line
from story.lore import triggered
from story.notes import Note
from story.provenance import Section
from story.view import View
from story.words import keywords, news, questions

TASK_TOKENS = 250  # our headings and instructions, without the card's additions to them
CUE_TOKENS = 40
MIN_HISTORY = 100
EXTRA_SHARE = 0.04  # of the free room, for each of: asides' places, state, notes, cued notes, facts
EXTRA_MOST = 250
SPELT_OUT = 0.8  # of a secret's words; talk about its subject holds fewer


@dataclass(frozen=True)
class Prompt:
    """All that a speaker's calls have in common."""

    view: View
    engine: Engine
    thinking: int = 0  # tokens of thoughts that the last call will hold
    recalled: Sequence[Line] = ()  # best first
    told: Sequence[str] = ()  # what the player and the narrator stated
    evidence: Evidence = field(default_factory=Evidence)  # from the card and `told`
    noticed: str = ""  # imagined in this turn
    noticed_early: bool = False  # before the last line, so that the server may have read it already

    def given(self, **found: Any) -> Prompt:
        """Like `replace`, but keeps the window and all else that does not depend on the last line."""
        prompt = copy.copy(self)
        vars(prompt).update(found)
        return prompt

    def ask(self, task: str, answer_tokens: int, *, before_last_line: bool = False) -> Question:
        noticed, lines = [section(defused(self.noticed), "Just now:")], self.view.lines
        last = section(passage(lines[-1]), "The last line:") if lines else ("Nobody has spoken yet.",)
        sections = [*self._settled, *noticed * self.noticed_early]
        if not before_last_line:
            sections += [*self._cued(), *noticed * (not self.noticed_early), last]
        sections.append((task,))
        temperature = self.view.card.temperature if self.view.card else 0.9
        return Question(self.engine, tuple(filter(None, sections)), answer_tokens, temperature)

    @property
    def card(self) -> Character:
        assert self.view.card, "only a character thinks"
        return self.view.card

    @cached_property
    def start(self) -> int:
        """How many of the view's lines have left the window."""
        budget, lines = self.history_budget, self.view.lines
        if lines and lines[-1].tokens > budget:
            raise GreenroomError(
                f"The last line is too long for {self._limit}; "
                "shorten it with /edit, or raise GREENROOM_CONTEXT."
            )
        # Until a line has left, there is no summary or recall, and the history may use their room.
        return window_start(lines, budget + 2 * self.memory_budget) and window_start(lines, budget)

    @cached_property
    def history_budget(self) -> int:
        return self._free - 5 * self.extra - 2 * self.memory_budget - self._lore_budget

    @cached_property
    def extra(self) -> int:
        return min(EXTRA_MOST, int(self._free * EXTRA_SHARE))

    @cached_property
    def memory_budget(self) -> int:
        """For the summary, and again for recalled lines."""
        return self.extra * 5 // 2

    @cached_property
    def reply_tokens(self) -> int:
        return min(3 * self.view.stage.word_limit + 16, self.engine.room // 6)

    @cached_property
    def stage(self) -> str:
        return render("stage", stage=self.view.stage, theirs=self.view.card and self.view.card.system_prompt)

    @property
    def _limit(self) -> str:
        return f"the {self.engine.context}-token context of {self.engine.name}"

    @cached_property
    def _card(self) -> str:
        return render("card", card=self.view.card) if self.view.card else ""

    @cached_property
    def _free(self) -> int:
        """The room left once the parts that cannot be cut, and the reply, are counted."""
        view, room = self.view, self.engine.room
        manners = [render("manner", mind=mind) for _, mind in view.card.minds] if view.card else [""]
        card = cost(self._card) + max(map(cost, manners)) + 2 * cost(view.name)
        card += cost(view.card.last_instruction) if view.card else 0
        fixed = TEMPLATE_TOKENS + cost(self.stage) + TASK_TOKENS + self.thinking + self.reply_tokens
        free = room - card - fixed - self.engine.reasons * int(room * REASONING_SHARE)
        if free < MIN_HISTORY:
            raise GreenroomError(
                f"{view.name}'s card (about {card} tokens) and the scene (about {fixed}, with the reply) "
                f"leave no room in {self._limit}; shorten them, or raise GREENROOM_CONTEXT."
            )
        # Rounded, so that cards of similar size get the same window and can share a cached transcript.
        return free - free % 2 ** max(0, free.bit_length() - 4)

    @cached_property
    def _lore_budget(self) -> int:
        whole = sum(cost(entry.content) + 4 for entry in self.view.lore)
        # Beside a large card, lore must still leave the history room for a long greeting.
        share = max(self._free // 8, min(self._free * 2 // 5, self._free * 3 // 5 - self.engine.room // 8))
        return min(whole, int(self.view.lore_rules.budget * self.engine.room), share)

    def _examples(self) -> Section:
        """As many of the card's example conversations as the history leaves room for."""
        if self.start or not self.view.card or not self.view.card.examples:
            return ()
        room = self.history_budget - sum(line.tokens for line in self.view.lines)
        kept = []
        for example in filter(None, map(str.strip, re.split("(?i)<START>", self.card.examples))):
            example = defused(
                f"Example of how you talk, which never happened:\n{example}".replace("\n", "\n  ")
            )
            if (room := room - cost(example) - 1) >= 0:
                kept.append(example)
        return tuple(kept)

    @cached_property
    def _settled(self) -> list[Section]:
        """The part that does not depend on the last line, and so can be read before it is spoken."""
        view = self.view
        history = view.lines[self.start : -1]
        summary = view.summary.text if view.summary and self.start else ""
        private = [
            section(self._card),
            self._examples(),
            section(clip(defused(summary), self.memory_budget), "Your notes on earlier:"),
        ]
        aside = [] if self.engine.keeps_many_prefixes else asides(history, view.present, self.extra)
        moved = {line.id for line in aside}
        shared = tuple(passage(line) for line in history if line.id not in moved)
        transcript = ("The conversation so far:", *shared) if shared else ()
        return [
            (self.stage,),
            *([*private, transcript] if self.engine.keeps_many_prefixes else [transcript, *private]),
            placed(aside, history),
            *self._notes(self._standing),
            section(clip(render("state", view=view), self.extra)),
        ]

    @cached_property
    def _lore(self) -> Sequence[str]:
        view = self.view
        return triggered(
            view.lore, view.lore_rules, view.name, view.lines, self._lore_budget, lambda t: cost(t) + 4
        )

    def _cued(self) -> list[Section]:
        """What the last line brings to mind."""
        view = self.view
        recalled = sorted(fitting(self.recalled, self.memory_budget), key=lambda line: line.id)
        cue = set(keywords(view.lines[-1].text)) if view.lines else set()
        others = [note for note in self._known if note not in self._standing]
        bearing = {note: len(cue.intersection(keywords(note.text, most=50))) for note in others}
        cued = sorted((note for note in others if bearing[note]), key=lambda note: -bearing[note])
        return [
            section("\n".join(map(defused, self._lore)), "You know:"),
            *self._notes(fitting(cued, self.extra)),
            section("\n".join(map(passage, recalled)), "You remember these earlier lines:"),
        ]

    @cached_property
    def _known(self) -> list[Note]:
        """Memories and imagined details, without those that the window already shows word for word."""
        view = self.view
        shown = {line.id: line.text for line in view.lines[self.start :]}
        memories = [
            note for note in view.memories if note.pinned or note.text not in shown.get(note.line_id, "")
        ]
        notes = sorted([*view.imagined, *memories, *view.imagined_earlier], key=lambda note: not note.pinned)
        return list({note.text: note for note in reversed(notes)}.values())[::-1]

    @cached_property
    def _standing(self) -> list[Note]:
        """The notes that are shown whatever the last line is about."""
        earlier = {note.id for note in self.view.imagined_earlier if not note.pinned}
        return fitting([note for note in self._known if note.id not in earlier], self.extra)

    def _notes(self, notes: Sequence[Note]) -> list[Section]:
        headings = {
            "memory": f"{self.view.stage.player.name} once told you:",
            "imagined": "You have noticed:",
        }
        ordered = sorted(notes, key=lambda note: note.line_id)
        return [
            section("\n".join(f"- {defused(note.text)}" for note in ordered if note.kind == kind), heading)
            for kind, heading in headings.items()
        ]

    @cached_property
    def cue(self) -> str:
        """The last line's last question, for a task to quote."""
        text = self.view.lines[-1].text if self.view.lines else ""
        return clip("".join(questions(text)[-1:]).removeprefix(f"{self.view.name}, "), CUE_TOKENS)

    @cached_property
    def asked(self) -> bool:
        """Whether the last line is somebody else's question."""
        return bool(self.cue) and self.view.lines[-1].speaker != self.view.name

    @cached_property
    def other(self) -> str:
        """Who spoke to this character last."""
        view = self.view
        others = (x.speaker for x in reversed(view.lines) if x.kind != "narrator" and x.speaker != view.name)
        return next(others, view.stage.player.name)

    @property
    def still_secret(self) -> bool:
        """Once it has been said aloud, a character is free to own up: a second accusation may crack them."""
        return not any(map(self._spells_secret_out, self.view.lines[-LOOK_BACK:-1]))

    @property
    def cornered(self) -> bool:
        """Whether the last line calls for a cover story. An outright accusation is simply denied."""
        return self.evidence.touchy and self.still_secret and not self._spells_secret_out(self.view.lines[-1])

    def _spells_secret_out(self, line: Line) -> bool:
        return gives_away(self.card, line.text, SPELT_OUT)

    def reminder(self, facts: Sequence[str]) -> str:
        """What bears on the last line, for a task to repeat."""
        return clip(" ".join(facts), self.extra)

    def telling(self, answer: str) -> tuple[str, ...]:
        """The words that `answer` adds to the question."""
        return news(answer, f"{self.cue} {self.card.name} {self.other}")
