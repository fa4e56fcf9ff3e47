"""Zero leaks: random commands are played, and every request sent is read.

Every text carries a marker of its own, and the test keeps its own record of who may know each one.
"""

import itertools
import re

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

import greenroom
from tests.conftest import event, eventually
from tests.server import Reply

NAMES = ["Mara", "Osric", "Wren"]
names = st.sampled_from(NAMES)
MARKER = re.compile(r"zq\d+x")
PADDING = " The rain goes on and on." * 10  # so that lines leave the window, and are summarised and recalled


@pytest.mark.parametrize("model", ["openai:mock", "ollama:mock"])
def test_nothing_private_reaches_another_prompt(server, monkeypatch, model):
    monkeypatch.setenv("GREENROOM_CONTEXT", "1700")
    monkeypatch.setenv("GREENROOM_MODEL", model)
    numbers, roads = itertools.count(), set()

    class Play(RuleBasedStateMachine):
        @initialize(mind=st.sampled_from(["full", "quick"]))
        def begin(self, mind):
            self.known_by = {}  # marker: who may know it
            self.spoken = set()  # markers of lines, which count only while on the branch
            self.sources = {}  # summary marker: the markers that it was made from
            self.present, self.trouble, self.mine = set(NAMES), None, []
            cast = [{"name": n, "secret": self.mark({n}), "aim": self.mark({n})} for n in NAMES]
            lore = [{"constant": True, "known_by": ["Mara"], "content": self.mark({"Mara"})}]
            # Only ever whispered to Wren, so that it may trigger for nobody else.
            lore.append({"keys": ["albatross"], "scan_depth": 9, "content": self.mark({"Wren"})})
            self.chat = greenroom.Chat(
                cast=cast, lore=lore, mind=mind, words=70, player={"name": self.mark(NAMES)}
            )
            self.player = self.chat._session.chat.scene.player.name
            self.known_by[self.player].add(None)
            self.whispering, self.visible = False, set()
            server.seen.clear()
            server.answer = self.answer
            for _ in range(6):
                self.say("")

        def mark(self, knowers, spoken=False):
            marker = f"zq{next(numbers)}x"
            self.known_by[marker] = set(knowers)
            self.spoken |= {marker} if spoken else set()
            return marker

        def answer(self, seen):
            if self.player not in seen.prompt:  # a late summary for the previous example
                return "Late."
            self.mine.append(seen)
            if seen.node not in ("finalize", "narrator"):
                marker = self.mark({seen.speaker} - {None})
                self.sources[marker] = set(MARKER.findall(seen.prompt))
                return f"Mood: {marker}\nWants: {marker}"
            trouble, self.trouble = self.trouble, None
            if trouble == "cut":
                return Reply([self.mark(())], finish=None)
            if trouble and seen.speaker and trouble != seen.speaker and not self.whispering:
                return f"(whispers to {trouble}) {self.mark({seen.speaker, trouble} & self.present, True)}"
            hearers = {seen.speaker} if self.whispering else self.present | {None}
            return f"{self.mark(hearers, True)}.{PADDING}"

        def send(self, text, moves=False):
            if moves:  # a summary that is on its way was asked for on the branch as it was
                eventually(lambda: not self.chat._session.conversation.upkeep.due or self.chat.send("/stop"))
                self.nothing_has_leaked()
            list(self.chat.stream(text))

        def line(self, hearers=None):
            return f"My name is {self.mark(hearers or self.present | {None}, True)}.{PADDING}"

        @rule(prefix=st.sampled_from(["", "/narrate ", "/as Osric: "]))
        def say(self, prefix):
            self.send(prefix + self.line())

        @rule(name=names)
        def whisper(self, name):
            self.whispering = True
            self.send(f"/whisper {name}: {self.line({name})}{' albatross' * (name == 'Wren')}")
            self.whispering = False

        @rule(name=names, other=names)
        def whisper_between(self, name, other):
            self.send(f"/as {name} to {other}: {self.line({name, other})}")

        @rule(name=names)
        def leave_or_enter(self, name):
            self.send(f"/{'leave' if name in self.present else 'enter'} {name}")
            self.present ^= {name}

        @rule(
            command=st.sampled_from(["/round", "/auto 7", "/draft", "/turn Wren"]),
            trouble=st.sampled_from([None, "cut", *NAMES]),
        )
        def play(self, command, trouble):
            self.trouble = trouble
            self.send(command)
            self.trouble = None

        @precondition(lambda self: self.chat.history)
        @rule(
            command=st.sampled_from(["/undo", "/take", "/redo", "/retry", "/branch", "/edit"]),
            back=st.integers(1, 8),
        )
        def move(self, command, back):
            line = self.chat.history[-back:][0]
            if command == "/edit":
                [old] = MARKER.findall(line.text)[:1]
                hearers = self.known_by[old] or {line.speaker, *line.heard_by, None}
                command += f" #{line.id} {self.mark(hearers, True)}"
            elif command == "/branch":
                command += f" #{line.id}"
            self.send(command, moves=True)

        @rule(name=names)
        def recall(self, name):
            for text in event(self.chat, f"/recall {name}: name rain", "recall").lines:
                assert all(name in self.known_by[m] for m in MARKER.findall(text.partition(":")[2]))

        @invariant()
        def nothing_has_leaked(self):
            visible = {m for line in self.chat.history for m in MARKER.findall(line.text)}
            while self.mine:
                seen = self.mine.pop()
                roads.update([seen.node], re.findall("You remember|Your notes|once told you", seen.prompt))
                markers = set(MARKER.findall(seen.prompt))
                while more := set().union(*(self.sources.get(m, ()) for m in markers)) - markers:
                    markers |= more  # whatever a thought or a summary was made from
                for marker in markers:
                    knowers = self.known_by[marker]
                    assert seen.speaker in knowers, f"{marker} reached {seen.speaker}'s {seen.node}"
                    assert marker not in self.spoken or marker in visible, f"{marker} is on another branch"

    checks = settings(max_examples=12, stateful_step_count=25, suppress_health_check=list(HealthCheck))
    run_state_machine_as_test(Play, settings=checks)
    assert roads >= {"summary", "narrator", "draft", "imagine", "You remember", "Your notes", "once told you"}


def test_a_newcomer_knows_nothing_said_before_and_the_narrator_only_what_all_know(start, server):
    chat = start()
    chat.send("/leave Wren")
    assert chat.send("The pearls are fake.")[0].heard_by == ["Mara", "Osric"]
    assert "not here" in event(chat, "/turn Wren", "error").message
    chat.send("/enter Wren")
    chat.send("/turn Wren")
    chat.send("/narrate Thunder.")
    chat.send("/retry")
    assert server.seen[-1].node == "narrator" and not any("fake" in seen.prompt for seen in server.seen)
    chat.send("/turn Mara")
    assert "fake" in server.seen[-1].prompt


def test_a_whisper_its_answer_and_that_answers_retake_stay_between_two(start, server):
    chat = start()
    chat.send("/whisper Mara: I know.")
    chat.send("/retry")
    assert [(line.whisper, line.heard_by) for line in chat.history] == [(True, ["Mara"]), (True, [])]
    assert "I know." in server.seen[-1].prompt


def test_a_stranger_cannot_take_over_a_removed_characters_name_and_knowledge(start):
    chat = start()
    chat.send("/whisper Mara: I know.")
    chat.send("/remove Mara")
    assert "pick another" in event(chat, "/add Mara: A stranger.", "error").message
