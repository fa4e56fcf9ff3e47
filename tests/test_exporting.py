import copy
import io
import json
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from PIL import Image

import greenroom
from greenroom import GreenroomError
from greenroom.exports import CHAT_FORMATS, export_chat
from settings.exchange import png
from settings.exchange.documents import parse
from settings.exchange.exporting import CARD_FORMATS, export_book, export_character, export_scene
from settings.exchange.sources import Source
from settings.library import Library
from settings.toml_text import to_toml
from story.archive import Archive
from story.database import open_database
from story.importing import import_files
from story.line import Line
from story.opening import begin
from story.transcript import Draft
from tests.conftest import event
from tests.exchange import (
    CHAT,
    DUAL_MIND,
    TAVERN_FOLDER,
    WORLD,
    as_bytes,
    card,
    card_png,
    jsonl,
    picture,
    zipped,
)
from tests.test_evidence import ask_about_the_scar

quickly = settings(max_examples=30, phases=[Phase.generate], suppress_health_check=list(HealthCheck))


class Place:
    """A library and an archive of their own."""

    def __init__(self, folder, database):
        self.library, self.archive = Library(folder), Archive(database, folder, visitor=folder.name)

    def bring(self, content):
        return import_files([Source.of("file", as_bytes(content))], self.library, self.archive).items[0].key


@pytest.fixture
def place(tmp_path):
    database = open_database(tmp_path)
    yield lambda: Place(Path(tempfile.mkdtemp(dir=tmp_path)), database)
    database.dispose()


letters = st.characters(codec="utf-8", exclude_characters="\0")
texts = st.text(letters, max_size=12) | st.sampled_from(
    ["{{char}}\r\n", "a\u2028b", "'''", " x ", "Role: y", "/a/i"]
)
names = st.text(st.characters(categories=["L"]), min_size=1, max_size=6).map("n{}".format)
few = st.lists(texts, max_size=2)
entries = st.fixed_dictionaries(
    {"content": texts},
    optional={
        **dict.fromkeys(("keys", "secondary_keys"), few),
        **dict.fromkeys(
            ("enabled", "constant", "case_sensitive", "whole_words", "triggers_lore"), st.booleans()
        ),
        **dict.fromkeys(("order", "priority", "scan_depth", "probability", "sticky"), st.integers(0, 100)),
        "secondary_logic": st.sampled_from(["all", "none", "not_all"]),
        "comment": texts,
    },
)
characters = st.fixed_dictionaries(
    {"name": names},
    optional={
        **dict.fromkeys(("role", "background", "secret", "examples", "reminder", "nickname", "voice"), texts),
        **dict.fromkeys(("greetings", "group_greetings"), few),
        **dict.fromkeys(("emotional", "rational"), st.integers(0, 100)),
        "talkativeness": st.floats(0, 1),
        "minds": st.fixed_dictionaries({"rational": st.fixed_dictionaries({"avoid": few})}),
        "lore": st.lists(entries, max_size=3),
        "portrait": st.sampled_from(["🦊", "picture"]),
    },
)


def pictured(library, character):
    chosen = character.get("portrait") == "picture"
    return character | {"portrait": library.keep_picture(picture())} if chosen else character


@quickly
@given(
    characters, st.sampled_from(CARD_FORMATS), st.sampled_from([None, card(character_book=WORLD), DUAL_MIND])
)
def test_a_character_comes_back_from_a_card_even_after_edits(place, character, form, original):
    here, there = place(), place()
    key, shelf = original and here.bring(original), here.library.characters
    kept = {"original": shelf.read(key)["original"]} if key else {}
    key = shelf.save(pictured(here.library, character) | kept, key)
    file = export_character(here.library, key, form).content
    expected = here.library.card(key)
    if form == "json" and character.get("portrait") == "picture":
        expected["portrait"] = ""
    assert there.library.card(there.bring(file)) == expected
    assert here.bring(file) == key


@quickly
@given(st.lists(entries, min_size=1, max_size=4), st.booleans())
def test_a_lore_book_comes_back(place, lore, imported):
    here, there = place(), place()
    books, key = here.library.books, here.bring(WORLD) if imported else None
    book = books.read(key) if key else {"name": "Sea", "lore": [{"content": "Salt."}]}
    book["lore"] = [*lore[:1], *book["lore"], *lore[1:]]
    key = there.bring(export_book(here.library, books.save(book, key)).content)
    assert there.library.build_book(there.library.books.read(key)) == here.library.build_book(book)


@quickly
@given(characters, characters, texts, st.lists(entries, max_size=2))
def test_a_scene_comes_back_whole(place, inline, used, premise, lore):
    here, there = place(), place()
    library = here.library
    cast = [
        pictured(library, inline | {"name": "Ada"}),
        {"use": library.characters.save(pictured(library, used))},
    ]
    player = {"use": library.players.save(pictured(library, {"name": "Kit", "portrait": "picture"}))}
    books = [library.books.save({"name": "Sea", "lore": lore})]
    key = library.scenes.save({"premise": premise, "cast": cast, "player": player, "books": books})
    file = export_scene(library, key).content
    assert there.library.scene(there.bring(file)) == library.scene(key)
    assert here.bring(file) == key


CAST = ["Mara", "Osric", "Wren"]
lines = st.builds(
    lambda who, text, *rest: Line(who[0], text.replace("\r", "").strip() or "…", who[1], *rest),
    st.sampled_from(
        [("Mara", "character"), ("Wren", "character"), ("Traveller", "player"), ("Narrator", "narrator")]
    ),
    texts,
    st.just(frozenset(CAST)) | st.frozensets(st.sampled_from(CAST)),
    st.booleans(),
    st.sampled_from(["complete", "complete", "incomplete", "skipped"]),
)


@quickly
@given(st.lists(st.tuples(lines, st.integers(1, 2), st.none() | st.just({"rational": "Hm."})), max_size=8))
def test_a_chat_comes_back_from_either_private_file(place, tree):
    def told(chat, lines):
        thoughts = chat.transcript.thoughts(lines)
        return [
            (x.speaker, x.text, x.kind, x.witnesses, x.whisper, x.status, thoughts.get(x.id)) for x in lines
        ]

    here = place()
    chat = here.archive.create(here.library.scene())
    drafts = [
        Draft(line, at - back if at >= back else None, {"thoughts": thoughts})
        for at, (line, back, thoughts) in enumerate(tree)
    ]
    chat.transcript.graft(drafts, len(drafts) - 1 if drafts else None)
    for form in ("jsonl", "provenance"):
        there, file = place(), export_chat(chat, form, private=True).content
        back = there.archive.open(there.bring(file))
        assert back.written == chat.written
        assert told(back, back.transcript.branch) == told(chat, chat.transcript.branch)
        assert here.bring(file) == chat.id
    assert parse(
        export_chat(back, "provenance", private=True).content.replace(back.id.encode(), chat.id.encode())
    ) == parse(file)


def test_a_card_keeps_what_we_do_not_use_and_no_stale_chunk(place):
    original = card(
        spec=3, character_book={"entries": [{"id": 9, "keys": ["a"], "content": "A", "odd": 1}], "x": 2}
    )
    original["data"] |= {
        "extensions": {"fav": True, "talkativeness": "0.5"},
        "creator": "Z",
        "scenario": "a\r\nb",
    }
    original |= {"description": "stale", "unknown": [1], "spec_version": "3.0"}
    here = place()
    key = here.bring(card_png(chara=card("Old"), ccv3=original))
    edited = here.library.characters.read(key) | {"background": "New.", "emotional": 80}
    edited["lore"][0]["content"] = "B"
    here.library.characters.save(edited, key)
    file = export_character(here.library, key).content
    chunks = Image.open(io.BytesIO(file))
    assert chunks.text.keys() == {"chara", "ccv3"} and png.without_card(file) == picture()
    exported = png.card_in(file)
    data = exported["data"]
    assert (exported["unknown"], exported["description"], data["description"]) == ([1], "New.", "New.")
    assert (data["creator"], data["scenario"], data["character_book"]["x"]) == ("Z", "a\r\nb", 2)
    assert data["extensions"] == {
        "fav": True,
        "talkativeness": "0.5",
        "greenroom": {"emotional": 80, "rational": 20},
    }
    assert data["character_book"]["entries"][0].items() >= {"id": 9, "content": "B", "odd": 1}.items()


def test_a_charx_keeps_its_other_assets_and_world_info_its_unknown_keys(place):
    here = place()
    key = here.bring(zipped({"card.json": card(spec=3), "assets/sad.png": picture("blue")}))
    packed = zipfile.ZipFile(io.BytesIO(export_character(here.library, key, "charx").content))
    assert packed.read("assets/sad.png") == picture("blue")
    assert json.loads(export_book(here.library, here.bring(WORLD)).content) == WORLD | {"name": "file"}


def test_other_programs_can_read_a_character_written_here(home):
    data = json.loads(greenroom.export("mara", format="json").content)["data"]
    assert "Role: innkeeper" in data["description"] and data["first_mes"] == "" and data["tags"] == []


def test_an_imported_chat_goes_out_as_it_came_with_edits_on_top(either_database, place):
    here = place()
    chat = here.archive.open(here.bring(jsonl(*CHAT)))
    assert parse(export_chat(chat, "jsonl").content) == CHAT
    chat.transcript.revise(chat.transcript.branch[3], "Parcels?")
    exported = parse(export_chat(chat, "jsonl").content)
    assert exported[:4] == CHAT[:4] and exported[4]["swipes"] == ["Any post?\r\nFor me?", "Parcels?"]
    assert exported[4]["mes"] == "Parcels?" and exported[5]["mes"] == "None."


@pytest.mark.parametrize("form", CHAT_FORMATS)
def test_a_transcript_has_thoughts_and_secrets_only_if_asked(start, server, monkeypatch, form):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-hidden")
    chat = start(mind="full")
    for command in ("Good evening.", "/turn Mara", "/whisper Wren: Psst."):
        chat.send(command)
    shared, private = (greenroom.export(chat.id, format=form, private=asked) for asked in (False, True))
    for secret in (b"Rational number", b"She put out the light.", b"Psst."):
        assert secret in private.content and secret not in shared.content
    assert b"Good evening." in shared.content and "Whispers left out: 2" in shared.note
    assert b"sk-hidden" not in private.content and server.url.encode() not in private.content


def test_what_came_in_privately_is_not_shared_later(start, place):
    chat = start(mind="full")
    chat.send("/turn Mara")
    there = place()
    back = there.archive.open(there.bring(greenroom.export(chat.id, format="jsonl", private=True).content))
    for form in CHAT_FORMATS:
        assert not any(
            word in export_chat(back, form).content for word in (b"Rational", b"put out the light")
        )


def test_provenance_brings_back_the_exact_prompts(either_database, start, server, place):
    chat, _ = ask_about_the_scar(start, server, "I can say that a knife gave me this scar.")
    there = place()
    back = there.archive.open(
        there.bring(greenroom.export(chat.id, format="provenance", private=True).content)
    )
    assert back.transcript.calls(back.transcript.branch[-1]) == event(chat, "/inspect", "inspect").calls


def test_a_transcript_fetches_and_runs_nothing(start):
    chat = start(title="<script>")
    chat.send("*waves* ![x](http://a.invalid/x) <img src=x> \\<script>\n```\n# Mara")
    chat.send("After.")
    markdown, html = (greenroom.export(chat.id, format=form).content.decode() for form in ("md", "html"))
    for page in (MarkdownIt().render(markdown), html):
        assert "<em>waves</em>" in page and not any(tag in page for tag in ("<img", "<script", "<pre", "<a "))


def test_a_scene_file_holds_no_key_and_brings_the_original_cards(place, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-hidden")
    here = place()
    here.bring(zipped(TAVERN_FOLDER))
    packed = zipfile.ZipFile(io.BytesIO(export_scene(here.library, "crew").content))
    assert sorted(name.partition("/")[0] for name in packed.namelist()) == ["originals"] * 3 + [
        "pictures"
    ] * 4 + ["scene.toml"]
    assert not any(b"sk-hidden" in packed.read(name) for name in packed.namelist())


junk = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | texts
    | st.sampled_from(["", "-1", "1e99", "x" * 99, "a.png", 10**400]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["name", "use", "0", "data", "greenroom"]), inner, max_size=2)
    ),
    max_leaves=3,
)


def places_in(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places_in(value[key])


@pytest.fixture
def seeds(place):
    here = place()
    chat = here.archive.open(here.bring(jsonl(*CHAT)))
    key = here.bring(
        card(spec=3, character_book=WORLD, assets=[{"type": "icon", "uri": "data:;base64,AA"}], tags=["a"])
    )
    here.library.characters.save(
        here.library.characters.read(key) | {"role": "pilot", "model": "m", "portrait": "🦊"}, key
    )
    ours = [
        export_character(here.library, key, "json"),
        export_chat(chat, "provenance"),
        export_chat(chat, "jsonl", True),
    ]
    scene = {
        "title": "T",
        "player": {"name": "Kit"},
        "cast": [{"name": "Bo", "model": "m", "books": []}, {"use": "mara"}],
    }
    bots, group = {"characters": [{"name": "Bo", "model": "m"}]}, TAVERN_FOLDER["groups/17.json"]
    return [
        *(parse(file.content) for file in ours),
        CHAT,
        WORLD,
        DUAL_MIND,
        bots,
        group,
        TAVERN_FOLDER["settings.json"],
        scene,
    ]


def survives(here, content):
    """A file is refused with a message, or else all that it brought can be played and exported."""
    try:
        items = import_files(
            [Source.of("bo.json", as_bytes(card("Bo"))), Source.of("x", content)], here.library, here.archive
        ).items
    except GreenroomError as error:
        pytest.fail(f"one bad file stopped the others: {error}")
    for item in items:
        if item.kind == "chat":
            for form in CHAT_FORMATS:
                export_chat(here.archive.open(item.key), form, private=True)
        elif item.kind == "lore":
            export_book(here.library, item.key)
        elif item.kind != "persona":
            begin(chat := here.archive.create(here.library.scene(item.key)))
            chat.lore(chat.scene.names[0])
            export_scene(here.library, item.key) if item.kind == "cast" else export_character(
                here.library, item.key, "charx"
            )


@settings(quickly, max_examples=200)
@given(st.data())
def test_a_file_with_odd_values_is_played_or_refused(place, seeds, data):
    document = copy.deepcopy(data.draw(st.sampled_from(seeds)))
    toml = "cast" in document
    for _ in range(data.draw(st.integers(1, 3))):
        holder, key = data.draw(st.sampled_from(list(places_in(document))))
        holder[key] = data.draw(junk)
    content = as_bytes(document)
    if toml:
        with suppress(ValueError, TypeError):  # TOML has no null in a list
            content = to_toml(document).encode()
    survives(place(), content)


@settings(quickly, max_examples=100)
@given(
    st.sampled_from(
        [
            card_png(chara=card()),
            zipped({"card.json": card()}),
            zipped({"a.json": WORLD}),
            jsonl(*CHAT),
            b"name: Ada\ncontext: !!str x\n",
        ]
    ),
    st.lists(
        st.tuples(st.integers(0, 999), st.integers(0, 2), st.binary(max_size=2)), min_size=1, max_size=3
    ),
)
def test_a_file_with_damaged_bytes_is_played_or_refused(place, content, damage):
    for at, length, new in damage:
        at %= len(content)
        content = content[:at] + new + content[at + length :]
    survives(place(), content)
