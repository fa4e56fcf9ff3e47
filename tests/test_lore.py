import itertools
import tomllib
from collections import Counter
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import pytest
from pydantic import ValidationError

from settings.lore import LoreEntry, LoreRules
from story.lore import triggered


class Line(NamedTuple):
    id: int
    speaker: str
    text: str


def chat(*texts, speaker="Mara"):
    return [Line(number, speaker, text) for number, text in enumerate(texts)]


def entry(content="lore", keys=("wreck",), **options):
    return LoreEntry(content=content, keys=keys, **options)


def lore(entries, lines, character="Mara", budget=1000, **rules):
    return triggered(entries, LoreRules(**rules), character, lines, budget, len)


def timeline(subject, lines, character="Mara"):
    """After each line, # if the entry is in the prompt."""
    return "".join("#" if lore([subject], lines[: n + 1], character) else "." for n in range(len(lines)))


@pytest.mark.parametrize(
    ("key", "text", "options", "fires"),
    [
        ("wreck", "The WRECK's mast", {}, True),
        ("wreck", "a shipwreck, wrecked", {}, False),
        ("wreck", "a shipwreck, a wreck", {}, True),
        ("wreck", "a shipwreck", {"whole_words": False}, True),
        ("Rose", "a rose", {"case_sensitive": True}, False),
        ("Rose", "ask Rose", {"case_sensitive": True}, True),
        ("C++", "in C++, yes", {}, True),
        ("a.c", "abc", {}, False),
        ("king's road", "the King’s Road", {}, True),
        ("Straße", "STRASSE", {}, True),
        ("café", "cafe\u0301", {}, True),
        ("кот", "который", {}, False),
        ("राम", "रामायण", {}, False),
        ("灯塔", "我看见灯塔了", {}, True),
        ("ドラゴン", "あのドラゴンが", {}, True),
        ("Osric", "これはOsricです", {}, True),
        ("등대", "등대가 보여요", {}, True),
        ("มังกร", "ฉันเห็นมังกรบิน", {}, True),
        (" ", "a b", {}, False),
        ("/wreck(ed|s)/i", "WRECKED", {}, True),
        ("/wreck/", "WRECK", {}, False),
        (r"/(?<word>\w+) \k<word>/g", "knock knock", {}, True),
        (r"/a[^]\u{1F525}/u", "a\n🔥", {}, True),
        ("/usr/bin", "see /usr/bin", {}, True),
        ("/wreck(/", "/wreck(/", {}, False),
        ("/(a|aa)+$/", "a" * 80 + "!", {}, False),
        ("/((a{9999}){9999}){9999}/", "a", {}, False),
        ("/(?R)/", "a", {}, False),
    ],
)
def test_keys(key, text, options, fires):
    assert bool(lore([entry(keys=[key], **options)], chat(text))) == fires


@pytest.mark.parametrize(
    ("logic", "expected"), [("any", ".##"), ("all", "..#"), ("none", "#.."), ("not_all", "##.")]
)
@pytest.mark.parametrize("cooldown", [0, 2])
def test_secondary_keys(logic, expected, cooldown):
    book = [entry(secondary_keys=["gold", "reef"], secondary_logic=logic, cooldown=cooldown)]
    texts = ["wreck", "wreck gold", "wreck gold reef"]
    assert "".join("#" if lore(book, chat(text)) else "." for text in texts) == expected
    assert not lore(book, chat("gold reef"))


def test_scan_depth():
    lines = chat("wreck", "", "", "")
    assert timeline(entry(), lines) == "##.."
    assert timeline(entry(scan_depth=3), lines) == "###."
    assert timeline(entry(scan_depth=0, sticky=2), lines) == "...."
    assert lore([entry()], lines, scan_depth=4)


def test_speaker_names_are_searched():
    book, lines = [entry(keys=["osric"])], chat("Hello", speaker="Osric")
    assert lore(book, lines)
    assert not lore(book, lines, search_names=False)


def test_constant_needs_no_keys_but_must_be_enabled():
    assert lore([entry("on", constant=True), entry("off", constant=True, enabled=False)], []) == ["on"]


def test_order_places_and_priority_survives():
    book = [entry("bbb", order=2), entry("aaa", order=1), entry("ccc", order=3)]
    assert lore(book, chat("wreck")) == ["aaa", "bbb", "ccc"]
    assert lore(book, chat("wreck"), budget=8) == ["bbb", "ccc"]
    assert lore([*book, entry("zzz", order=0, priority=9)], chat("wreck"), budget=6) == ["zzz", "ccc"]


def test_an_entry_that_does_not_fit_neither_blocks_nor_triggers_others():
    book = [entry("reef " * 50, order=999), entry("small"), entry("coral", ["reef"])]
    assert lore(book, chat("wreck"), budget=20) == ["small"]


def test_content_enters_once_and_without_decorators():
    book = [entry("@@depth 4\r\n@@@role x\r\nSunk."), entry("Sunk."), entry("@@reef"), entry("no", ["reef"])]
    assert lore(book, chat("wreck"), budget=50) == ["Sunk."]


def test_recursion():
    def book(first=(), second=()):
        return [
            entry("reef", **dict(first)),
            entry("gold", ["reef"], **dict(second)),
            entry("wreck", ["gold"]),
        ]

    assert lore(book(), chat("wreck")) == ["reef", "gold", "wreck"]
    assert lore(book(), chat("wreck"), recursion=False) == ["reef"]
    assert lore(book(first={"triggers_lore": False}), chat("wreck")) == ["reef"]
    assert lore(book(second={"triggered_by_lore": False}), chat("wreck")) == ["reef"]
    assert lore(book(second={"triggered_by_chat": False}), chat("reef")) == []
    assert "gold" in lore(book(second={"triggered_by_chat": False}), chat("wreck"))


def test_lore_can_supply_a_secondary_key():
    assert lore([entry("reef"), entry("both", secondary_keys=["reef"])], chat("wreck")) == ["reef", "both"]


def test_what_a_character_does_not_know_has_no_effect():
    public = [entry("coral", ["reef"]), entry("rumour", group="tale")]
    secret = [entry("reef", known_by=["MARA"]), entry("truth", group="tale", known_by=["Mara"])]
    for number in range(20):
        lines = [Line(number, "Jo", "wreck")]
        assert lore(secret + public, lines, "Osric") == lore(secret + public, lines, "") == ["rumour"]
        assert {"reef", "coral"} < set(lore(secret + public, lines, "mara"))


def test_chance_is_fair_and_repeatable():
    book = [entry("often", probability=75), entry("never", probability=0)]
    draws = [[lore(book, [Line(number, "Jo", "wreck")]) for number in range(400)] for _ in range(2)]
    assert draws[0] == draws[1]
    assert 270 < draws[0].count(["often"]) < 330
    assert not any("never" in draw for draw in draws[0])


def test_a_group_has_one_winner_even_through_recursion():
    book = [entry("reef a", group="g"), entry("reef b", group="g"), entry("late", ["reef"], group="g")]
    wins = Counter(tuple(lore(book, [Line(number, "Jo", "wreck")])) for number in range(200))
    assert wins.keys() == {("reef a",), ("reef b",)}
    assert min(wins.values()) > 70


def test_a_sticky_winner_keeps_its_group():
    book = [entry(name, group="g", sticky=9) for name in "abcd"] + [entry("e", ["reef"], group="g")]
    lines = chat("wreck", *["reef"] * 9)
    assert len({tuple(lore(book, lines[:n])) for n in range(1, 11)}) == 1


def test_timers():
    assert timeline(entry(sticky=3), chat("wreck", *[""] * 5)) == "####.."
    assert timeline(entry(cooldown=2), chat(*["wreck"] * 7)) == "#..#..#"
    assert timeline(entry(sticky=3, cooldown=2, delay=2), chat(*["wreck"] * 9)) == ".####..##"


def test_cooldown_waits_until_the_character_has_used_the_entry():
    speakers = ["Jo", "Osric", "Mara", "Jo", "Osric", "Jo"]
    lines = [Line(number, speaker, "wreck") for number, speaker in enumerate(speakers)]
    assert timeline(entry(cooldown=3), lines) == "##...#"


def test_a_rhythm_holds_in_a_long_chat():
    assert timeline(entry(constant=True, cooldown=2), chat(*[""] * 150)) == "..#" * 50


def test_only_the_tail_is_read():
    lines = [None] * 10_000 + chat(*["wreck"] * 100)
    assert lore([entry("plain"), entry("timed", sticky=3)], lines) == ["plain", "timed"]


@pytest.mark.parametrize("mistake", [{"position": 4}, {"probability": 101}, {"sticky": -1}])
def test_mistakes_are_refused(mistake):
    with pytest.raises(ValidationError):
        entry(**mistake)


def test_the_manual_has_a_working_example_and_every_key():
    manual = (Path(__file__).parents[1] / "docs" / "lore.md").read_text(encoding="utf-8")
    scene = tomllib.loads(manual.split("```toml")[1].split("```")[0])
    book = [LoreEntry(**table) for table in scene["lore"]]
    lines = chat("What happened to the Petrel?", speaker="Jo")
    assert len(lore(book, lines, "Mara", **scene["lore_rules"])) == 2
    assert len(lore(book, lines, "Osric", **scene["lore_rules"])) == 1
    assert all(f"`{key}`" in manual for key in [*LoreEntry.model_fields, *LoreRules.model_fields])


def test_patterns_stop_being_tried_once_a_prompt_has_spent_its_time_on_them(monkeypatch):
    seconds = itertools.count()
    monkeypatch.setattr("story.lore.keys.time", SimpleNamespace(thread_time=lambda: next(seconds)))
    entries = [entry(str(number), keys=(f"/wreck|{number}/",)) for number in range(5)]
    assert lore([*entries, entry("plain")], chat("A wreck."), recursion=False) == ["0", "1", "plain"]
