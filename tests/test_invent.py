"""A cast from a sentence."""

import re

import pytest

from greenroom import GreenroomError
from settings.library import Library
from tests.conftest import script

STAGE = """Here you go!

**Title:** "Red Tape"
**Premise:** Customs on Mars has sealed the gate: nobody leaves.
- Opening: A scanner begins to howl.
1. Character: Juno, pilot, reckless
2. Character 2: **Bex** (forger, anxious)
3. Character: juno, twin, smug
4. Character: Narrator, voice, calm
5. Character: Tark - mechanic - gruff
"""


def inventor(seen):
    """Answers as models do: with a preamble, Markdown, and a hint from the form left in."""
    if not (named := re.search(r"details of (\w+)", seen.prompt)):
        return STAGE if "Turn this idea" in seen.prompt else "A line."
    name = named[1]
    return (
        f"<think>Secret: a draft</think>Appearance: (what anybody can see of {name})\n"
        f"Personality: {name} is wary.\r\n**Background:**\nSecret: {name} swallowed the gem.\n"
        f"\n**Aim**:\n{name} wants out.\n"
        f"Speech： Clipped.\nLed by: {'Head' if name == 'Bex' else 'the heart'}"
    )


def test_a_sentence_becomes_a_saved_scene_that_is_played(start, server, home):
    server.answer = inventor
    chat = start()
    events = list(chat.stream("/invent Three smugglers stuck in customs on Mars"))
    assert "Inventing Bex (2 of 3)" in [event.text for event in events if event.event == "status"]
    assert script(chat) == [("Narrator", "A scanner begins to howl.")]
    scene = Library(home).scene("red-tape")
    assert scene.premise == "Customs on Mars has sealed the gate: nobody leaves."
    assert [(c.name, c.role, c.emotional, c.secret, c.aim) for c in scene.cast] == [
        ("Juno", "pilot", 70, "Juno swallowed the gem.", "Juno wants out."),
        ("Bex", "forger", 30, "Bex swallowed the gem.", "Bex wants out."),
        ("Tark", "mechanic", 70, "Tark swallowed the gem.", "Tark wants out."),
    ]
    assert {(c.appearance, c.background, c.speech_pattern) for c in scene.cast} == {("", "", "Clipped.")}
    assert all("on Mars" in seen.prompt and "swallowed" not in seen.prompt for seen in server.seen)
    assert [line.speaker for line in chat.send("/turn Bex")] == ["Bex"]


def test_an_answer_out_of_form_is_asked_for_again_but_not_for_ever(start, server, home):
    bad = {1: STAGE.partition("2. ")[0], 3: "Once upon a time."}  # a cast of one, and no form
    server.answer = lambda seen: bad.get(len(server.seen)) or inventor(seen)
    chat = start()
    chat.send("/invent Smugglers")
    assert len(server.seen) == 6
    before = chat.id
    server.answer = lambda seen: STAGE
    with pytest.raises(GreenroomError, match="did not keep to the form"):
        chat.send("/invent Smugglers again")
    with pytest.raises(GreenroomError, match="1,000 characters"):
        chat.send("/invent " + "long " * 300)
    assert (len(server.seen), chat.id) == (10, before)
    assert [path.name for path in (home / "scenes").iterdir()] == ["red-tape.toml"]
