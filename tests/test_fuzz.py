"""Random input for the command parser and the reply cleaner. Raise FUZZ for a longer hunt."""

import os

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import greenroom
from graph.commands import COMMANDS
from nodes.cleaning import Rules, clean
from settings.character import Character, Face
from settings.scene import Scene
from story.words import WORD
from tests.test_cleaning import PIECES

FUZZ = int(os.environ.get("FUZZ", 1))
ODD = [
    "\0",
    "\ud800",
    "\u200b",
    "\u2028",
    "\x85",
    "²",
    "٣",
    "ß",
    "İ",
    "🎭",
    "\t",
    "\r",
    "\\",
    "%",
    "'",
    "{{",
    "}}",
]
WORDS = [
    "Mara",
    "osric",
    "@",
    "Player",
    "Narrator",
    " to ",
    ":",
    "：",
    " ",
    "=",
    "#",
    ".",
    ",",
    "/",
    "~",
    "x" * 300,
]
NUMBERS = ["0", "1", "2", "-1", "1e9", "nan", "inf", "9" * 12, "9" * 30]
KEYS = [
    *Scene.model_fields,
    *Character.model_fields,
    "player.name",
    "minds.rational.avoid",
    "lore_rules.budget",
]
ARGUMENTS = st.lists(st.sampled_from(ODD + WORDS + NUMBERS) | st.text(max_size=3), max_size=5).map("".join)
LINES = st.one_of(
    ARGUMENTS,
    st.builds("{} {}".format, st.sampled_from(sorted(COMMANDS.keys() - {"/auto"})), ARGUMENTS),
    st.builds("{} #{} {}".format, st.sampled_from(sorted(COMMANDS)), st.sampled_from(NUMBERS), ARGUMENTS),
    st.builds("/set {}{} = {}".format, st.sampled_from(["", "Mara: "]), st.sampled_from(KEYS), ARGUMENTS),
)


@settings(max_examples=100 * FUZZ, suppress_health_check=list(HealthCheck))
@given(st.lists(LINES, min_size=3, max_size=8))
def test_any_command_ends_ready_and_leaves_a_chat_that_opens(either_database, start, lines):
    chat = start()
    for line in ["/as Mara: Hello.", *lines, "/turn"]:
        assert list(chat.stream(line))[-1].event == "ready"
    stored = chat._session.studio.archive.open(chat.id)
    assert [line.id for line in greenroom.Chat(resume=chat.id).history] == [
        line.id for line in stored.transcript.branch
    ]


NAMES = st.lists(st.text(min_size=1, max_size=6).filter(str.split), min_size=2, max_size=3, unique=True)


@settings(max_examples=300 * FUZZ, suppress_health_check=list(HealthCheck))
@given(NAMES, st.sampled_from(["roleplay", "banter", "panel"]), st.integers(5, 12), st.data())
def test_any_reply_is_cleaned_to_within_the_limit_whatever_the_names(names, style, words, data):
    people = tuple(Face.model_construct(name=name, role="", aliases=()) for name in names)
    piece = st.sampled_from([*PIECES, *names, *ODD[2:], "</think>", '"', "*whispers to "]) | st.text(
        max_size=3
    )
    raw = "".join(data.draw(st.lists(piece, max_size=30)))
    for final in (False, True):
        cleaned = clean(raw, Rules(names[0], people, style, words, 200), final=final)
        assert len(WORD.findall(cleaned.text.removesuffix("```"))) <= words
        assert cleaned.whisper_to in (None, *names) and cleaned.text == cleaned.text.strip()
