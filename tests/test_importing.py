import csv
import json
import os
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import pytest

import greenroom
from greenroom import GreenroomError
from settings.exchange import documents, png, sources
from settings.exchange.sources import Source
from settings.library import Library
from story import importing
from story.chat_files.dates import iso, when
from tests.conftest import event, script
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
    said,
    zipped,
)

SAMPLES = Path(__file__).parents[2] / "shared" / "samples"


@pytest.fixture
def library(home):
    return Library(home)


@pytest.fixture
def bring(tmp_path):
    def bring(content, name="file.json"):
        path = tmp_path / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(as_bytes(content))
        return greenroom.import_files(path)

    return bring


def snapshot(folder):
    return {
        path: path.is_file() and path.read_bytes() for path in folder.rglob("*") if ".db" not in path.name
    }


def heard(server):
    return "\n".join(seen.prompt for seen in server.seen)


@pytest.mark.skipif(not SAMPLES.exists(), reason="other people's files are not part of the project")
def test_real_files_give_their_expected_counts_and_survive_an_export(library, bring):
    for row in csv.DictReader((SAMPLES / "SOURCES.tsv").read_text().splitlines(), delimiter="\t"):
        if row["kind"] == "not a card":
            with pytest.raises(GreenroomError, match="only a picture"):
                greenroom.import_files(SAMPLES / row["file"])
            continue
        found = greenroom.import_files(SAMPLES / row["file"]).to_json()
        expected = {key: row[key] for key in ("kind", "name", "greetings", "lore", "messages") if row[key]}
        assert {key: str(found[key]) for key in expected} == expected
        file = greenroom.export(found["key"], format="jsonl" if row["kind"] == "chat" else "")
        assert [(item.key, item.new) for item in bring(file.content).items] == [(found["key"], False)]
        if row["kind"] == "chat":
            assert documents.parse(file.content) == documents.parse((SAMPLES / row["file"]).read_bytes())


FLAT = card()["data"]
PYGMALION = {"char_name": "Ada", "char_persona": FLAT["description"], "char_greeting": FLAT["first_mes"]}
NULLS = dict.fromkeys(("personality", "alternate_greetings", "extensions", "character_book", "tags"))
SAME_CARD = {
    "V1": FLAT,
    "V1 with a stray spec": FLAT | {"spec": "other"},
    "stale copy beside data": card() | {"name": "Old", "description": "Old."},
    "nulls": card(**NULLS),
    "Pygmalion": PYGMALION | {"name": ""},
    "YAML": "name: Ada\r\ngreeting: Hello, {{user}}.\r\ncontext: |-\r\n  {{char}} flies the mail.\r\n",
    "older YAML": "bot: Ada\ngreeting: Hello, {{user}}.\ncontext: '{{char}} flies the mail.'",
    "Windows": b"\xef\xbb\xbf" + json.dumps(card(), indent=1).replace("\n", "\r\n").encode(),
    "NUL and half an emoji": card("A\0da\ud83d"),
    "PNG": card_png(Chara=card()),
    "V3 wins": card_png(ccv3=card(spec=3), chara=card("Old")),
    "CHARX": zipped({"card.json": card(spec=3)}),
    "CHARX after a JPEG": picture(kind="jpeg") + zipped({"card.json": card(spec=3)}),
}


@pytest.mark.parametrize("form", SAME_CARD)
def test_every_form_of_a_card_reads_the_same_whatever_its_file_is_called(library, bring, form):
    bring(SAME_CARD[form], "wrong.txt")
    written = library.characters.read("ada")
    assert {key: written[key] for key in written.keys() - {"original", "portrait"}} == {
        "name": "Ada",
        "background": "{{char}} flies the mail.",
        "greetings": ["Hello, {{user}}."],
    }


def test_a_charx_portrait_is_found_by_its_uri_and_no_address_is_followed(library, bring):
    def icon(name, uri):
        return {"type": "icon", "name": name, "uri": uri, "ext": "png"}

    assets = [icon("other", "embeded://a.png"), icon("main", "embeded://x/b.png")]
    bring(zipped({"card.json": card(spec=3, assets=assets), "a.png": picture(), "x/b.png": picture("blue")}))
    assert library.picture_path(library.characters.read("ada")["portrait"]).read_bytes() == picture("blue")
    bring(card("Bo", 3, assets=[icon("main", "https://pictures.invalid/bo.png")]))
    assert "portrait" not in library.characters.read("bo")


def test_a_damaged_picture_costs_only_the_portrait_and_a_newer_card_warns(library, bring):
    report = bring(card_png(ccv3=card(spec=3) | {"spec_version": "3.1"})[:-30])
    assert "newer than V3" in report.warnings[0] and "damaged" in report.warnings[1]
    assert library.card("ada")["portrait"] == ""


def test_lore_rules_are_read_in_both_spellings(library, bring):
    rules = {"selectiveLogic": 2, "probability": "40", "useProbability": True, "sticky": 2, "group": "g"}
    world = {"key": ["a.b"], "keysecondary": "c, d", "selective": True, "order": 5, "caseSensitive": True}
    world |= {"scanDepth": 9, "excludeRecursion": True, "delayUntilRecursion": 1, "content": "x", **rules}
    book = {"keys": ["a.b"], "secondary_keys": ["c", "d"], "selective": "true", "insertion_order": 5}
    extensions = {"case_sensitive": True, "exclude_recursion": True, "delay_until_recursion": True, **rules}
    book |= {"use_regex": True, "content": "x", "extensions": extensions}
    bring({"entries": {"0": world}}, "w.json")
    bring(card(character_book={"scan_depth": 9, "entries": [book]}))
    expected = {"content": "x", "keys": ["a.b"], "secondary_keys": ["c", "d"], "secondary_logic": "none"}
    expected |= {
        "order": 5,
        "case_sensitive": True,
        "scan_depth": 9,
        "probability": 40,
        "group": "g",
        "sticky": 2,
    }
    expected |= {"triggered_by_chat": False, "triggered_by_lore": False}
    assert library.books.read("w")["lore"] == library.characters.read("ada")["lore"] == [expected]
    bring({"spec": "lorebook_v3", "data": {"entries": [{"keys": ["a.b"], "use_regex": True}]}}, "v3.json")
    assert library.books.read("v3")["lore"][0]["keys"] == ["/a.b/i"]


FOG = {"keys": ["fog", "mist"], "content": "Grey."}
SAME_LORE = {
    "Chub's, edited in SillyTavern": {
        "entries": {
            "1": {"key": FOG["keys"], "content": "Grey.", "disable": False, "order": 100, "probability": 100}
            | {"keys": ["old"], "enabled": False, "insertion_order": 3, "extensions": {"probability": 5}}
        }
    },
    "ids that are words": {"entries": {"fog": {"uid": "fog-1", **FOG}}},
    "an unset depth": {"scan_depth": 0, "entries": [FOG]},
    "NovelAI's": {"lorebookVersion": 5, "entries": [{"keys": FOG["keys"], "text": "Grey."}]},
    "Agnai's": {"kind": "memory", "entries": [{"keywords": FOG["keys"], "entry": "Grey."}]},
    "RisuAI's": {"type": "risu", "data": [{"key": "fog, mist", "content": "Grey.", "insertorder": 100}]},
}


@pytest.mark.parametrize("form", SAME_LORE)
def test_every_form_of_lore_reads_the_same_and_goes_out_with_its_edits(library, bring, form):
    bring(SAME_LORE[form])
    book = library.books.read("file")
    assert book["lore"] == [FOG]
    library.books.save(book | {"lore": [FOG | {"content": "White."}]}, "file")
    exported = greenroom.export("file").content
    assert b"White." in exported and b"Grey." not in exported


def test_world_info_keeps_its_order_and_who_may_know_it(library, bring):
    entries = {str(uid): {"uid": uid, "key": ["x"], "content": str(uid)} for uid in (10, 2, 1)}
    entries["2"]["characterFilter"] = {"isExclude": False, "names": ["mara", "Bo"]}
    books = [bring({"entries": entries}).items[0].key]
    for name, expected in (("Mara", ["1", "2", "10"]), ("Wren", ["1", "10"])):
        scene = library.build_scene({"cast": [{"use": name}], "books": books})
        assert [entry.content for entry in scene.lore] == expected


def test_the_dual_mind_settings_keep_their_weights_and_styles(library, bring):
    bring(DUAL_MIND, "settings.json")
    [ivy] = library.scene("ivy").cast
    assert (ivy.role, ivy.emotional, ivy.rational, ivy.minds.rational.focus) == ("gardener", 70, 30, "soil")
    assert (ivy.minds.emotional.style, ivy.minds.emotional.avoid) == ("Tender; prefer fables", ("haste",))
    assert ivy.minds.finalize.style == "Calm"


def test_bots_get_their_models_and_the_portraits_that_lie_beside_the_file(library, bring, tmp_path):
    (tmp_path / "in" / "images").mkdir(parents=True)
    (tmp_path / "in" / "images" / "ZOE_avatar.jpg").write_bytes(picture(kind="jpeg"))
    bots = [{"name": "Zoë", "model": "llama3.1:8b", "personality": "dry"}, {"name": "Bo", "model": None}]
    scene = library.scene(bring({"characters": bots}).items[0].key)
    assert [(c.name, c.model, c.portrait[:5]) for c in scene.cast] == [
        ("Zoë", "llama3.1:8b", "data:"),
        ("Bo", "", ""),
    ]
    assert scene.order == "list"


@pytest.mark.parametrize("model", ["local:some/repository", "openrouter:dear", "http://server.invalid/x"])
def test_a_file_cannot_choose_a_download_a_paid_model_or_a_path(library, bring, tmp_path, model):
    (tmp_path / "mine.png").write_bytes(picture())
    ours = {"model": model, "portrait": str(tmp_path / "mine.png")}
    reports = [
        bring(card(extensions={"greenroom": ours})),
        bring(f'[[cast]]\nname = "Bo"\nmodel = "{model}"\nportrait = "../mine.png"', "scene.toml"),
    ]
    for report in reports:
        [member] = library.scene(report.items[0].key).cast
        assert (member.model, member.portrait) == ("", "") and "default model" in str(report)


def test_importing_again_makes_no_duplicate_and_keeps_edits(library, bring):
    bring(card())
    library.characters.save(library.characters.read("ada") | {"name": "Ava", "background": "Mine."}, "ada")
    before = snapshot(library.folder)
    assert not bring(card_png(chara=card())).items[0].new
    assert snapshot(library.folder) == before
    assert bring(card(description="Another.")).items[0].key == "ada-2"


def test_world_info_that_comes_with_its_card_replaces_the_cards_stale_copy(library, bring):
    ada = card(extensions={"world": "Coast"}, character_book={"entries": [FOG]})
    bring(zipped({"Ada.json": ada, "Coast.json": WORLD}), "both.zip")
    assert [entry["content"] for entry in library.card("ada")["lore"]] == [
        entry["content"] for entry in WORLD["entries"].values()
    ]
    assert not bring(ada).items[0].new
    bo = card("Bo", extensions={"world": "Coast", "greenroom": {}}, character_book={"entries": [FOG]})
    bring(zipped({"Bo.json": bo, "Coast.json": WORLD}), "ours.zip")
    assert len(library.card("bo")["lore"]) == 3


def test_a_known_card_says_when_its_picture_is_not_taken(bring):
    bring(card_png(chara=card()))
    assert not bring(card_png(chara=card())).warnings
    report = bring(png.with_cards(picture("blue"), {"chara": card()}))
    assert not report.items[0].new and "not this picture" in report.warnings[0]


@pytest.mark.parametrize("form", ["folder", "zip"])
def test_a_sillytavern_folder_comes_in_whole_and_only_once(library, bring, tmp_path, server, form):
    files = {f"ST/data/default-user/{name}": content for name, content in TAVERN_FOLDER.items()}
    files |= {"ST/default/content/extra.json": card("Sample"), "ST/server.js": ""}
    path = tmp_path / ("ST" if form == "folder" else "backup.zip")
    for name, content in (files if form == "folder" else {"backup.zip": zipped(files)}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(as_bytes(content))
    steps = []
    report = greenroom.import_files(path, progress=lambda done, total, _: steps.append((done, total)))
    assert report.rows()[0] == "Imported 1 lore book, 1 persona, 3 characters, 1 scene, 2 chats."
    assert steps == sorted(steps) and steps[-1] == (10, 10) and "gone.png" in report.warnings[0]
    skipped = {Path(skipped.file).name for skipped in report.skipped}
    assert skipped == {"broken.png", "backgrounds", "secrets.json", "default", "server.js"}

    crew = library.scene("crew")
    assert (crew.names, crew.muted, crew.order) == (["Bo", "Ada", "Cy"], ("Cy",), "list")
    assert crew.player.description == "A courier." and crew.player.portrait
    assert (crew.cast[1].talkativeness, len(crew.cast[1].lore)) == (0.9, 2)
    group, single = (greenroom.Chat(resume=item.key) for item in report.items if item.kind == "chat")
    if len(group.history) > 2:
        group, single = single, group
    assert [line.speaker for line in group.send("Fog again.")] == ["Kit", "Bo", "Ada"]
    assert "Fog grounds Ada." in heard(server) and "A courier." in heard(server)

    before = snapshot(library.folder)
    assert not any(item.new for item in greenroom.import_files(path).items)
    assert snapshot(library.folder) == before
    assert not any(b"sk-hidden" in content for content in before.values() if content)


def test_a_chat_has_swipes_as_takes_and_no_model_sees_a_hidden_line(bring, server, either_database):
    assert "no card for Ada" in str(bring(jsonl(*CHAT)))
    bring(card())
    chat = greenroom.Chat(resume=bring(jsonl(*CHAT)).items[0].key)
    assert script(chat) == [
        ("Ada", "Hi, Kit."),
        ("Kit", "Zebra, says the note."),
        ("Narrator", "Night falls."),
        ("Kit", "Any post?\nFor me?"),
        ("Ada", "None."),
    ]
    chat.send("/take")
    assert script(chat)[-1] == ("Ada", "Some.")
    for command in ("What says the note?", "/auto 2", "/draft", "/leave Ada", "/draft", "/enter Ada"):
        chat.send(command)
    assert all(text in heard(server) for text in ("Ada flies the mail.", "It is winter.", "Night falls."))
    assert "Zebra" not in heard(server)
    assert "Zebra" not in str(list(chat.stream("/recall Ada: zebra note")))
    chat.send(f"/take #{chat.history[0].id - 1}")
    assert script(chat) == [("Ada", "Hello, Kit.")]


def test_an_imported_line_is_recalled_by_the_date_it_was_said(bring, server):
    days = {"pie": "March 5", "loaf": "May 3", "cake": "July 20"}
    lines = [said("Ada", f"I baked a {food}.", send_date=f"{day}, 2023 2:20pm") for food, day in days.items()]
    chat = greenroom.Chat(resume=bring(jsonl(CHAT[0], *lines)).items[0].key)
    for food, day in days.items():
        assert food in event(chat, f"/recall Ada: What did you bake on {day}?", "recall").lines[0]


@pytest.mark.parametrize(
    ("records", "names", "messages"),
    [
        ([{"user_name": "Kit", "character_name": "Ada"}], "Ada", 0),
        ([said("Ada", "Alone.")], "Ada", 1),
        ([{"character_names": ["Bo", "Ada"]}, said("Ada", 7, chid=0)], "Bo, Ada", 1),
        (
            [said("Kit", "Hi."), said("Kit", "Me too.", is_user="false"), said("Narrator", None)],
            "Kit 2, Narrator 2",
            3,
        ),
        ([said(f"N{n}", "Hi.") for n in [*range(13), 12]], ", ".join(f"N{n}" for n in [12, *range(11)]), 14),
    ],
)
def test_a_cast_is_made_of_whoever_speaks(bring, records, names, messages):
    [chat] = bring(jsonl(*records)).items
    assert (chat.name, chat.messages) == (names, messages)


def test_tavernais_notes_are_in_every_prompt(bring, server):
    header = {"user_name": "Kit", "character_name": "Ada", "notes": "It is spring."}
    greenroom.Chat(resume=bring(jsonl(header, said("Ada", "Hi."))).items[0].key).send("/turn Ada")
    assert "It is spring." in heard(server)


def test_dates_in_every_spelling():
    local = when("2023-06-19T14:20:00")
    assert when("June 19, 2023 2:20pm") == when("2023-6-19@14h20m00s") == local
    assert when("2023-6-19 @14h 20m 0s 50ms") == when("2023-06-19@14h20m00s050ms") == local + 0.05
    assert iso(when("1687184400000")) == iso(when("2023-06-19T16:20+02:00")) == "2023-06-19T14:20:00.000Z"
    assert when("soon") is when("1e999") is None


def huge_png():
    header = b"IHDR" + struct.pack(">II", 20_000, 20_000) + picture()[24:29]
    return picture()[:12] + header + struct.pack(">I", zlib.crc32(header)) + picture()[33:]


REFUSED = {
    "is empty": b"",
    "only a picture": picture(),
    "save it as UTF-8": json.dumps(card("Zoë"), ensure_ascii=False).encode("cp1252"),
    "not valid JSON.*line 2": jsonl(*CHAT[:2])[:-9],
    "line 2 is not a message": jsonl(CHAT[0], [1]),
    "not a character card": {"name": "left-pad", "description": "Pads.", "version": "1"},
    "a lorebook, a chat": {"character": {"name": "Ada", "greeting": "Hi.", "definition": "Would be lost."}},
    "talkativeness must be a number": card(extensions={"talkativeness": "lots"}),
    "card in this picture is damaged": card_png(chara=card()).replace(b"eyJ", b"AAA"),
    "ZIP is damaged": zipped({"card.json": card()})[:-30],
    "nested more than": '{"a":' * 100_000,
    "limit of 64 deep": "a: " + "[" * 70 + "]" * 70,
    "YAML alias": "a: &a [x, x]\nname: [*a, *a]",
    "unpacks to more than": zipped({"card.json": card(), "zeros": bytes(3_000_000)}),
    "code fence": "```json\n{}\n```",
    "key that is nested too deep": "a" + ".a" * 300 + " = 1",
    "no such key": 'name = "Ada"\nsecrets = "x"',
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_its_cause_and_changes_nothing(home, bring, monkeypatch, cause):
    monkeypatch.setattr(sources, "ALLOWANCE", 1_000_000)
    before = snapshot(home)
    with pytest.raises(GreenroomError, match=cause):
        bring(REFUSED[cause])
    assert snapshot(home) == before


def test_a_picture_past_the_limit_is_never_decoded(library):
    with pytest.raises(GreenroomError, match="million pixels"):
        library.keep_picture(huge_png())


def test_an_import_that_is_interrupted_takes_everything_back(home, tmp_path, server):
    def interrupt(done, total, _):
        if done == total:
            raise KeyboardInterrupt

    (tmp_path / "all.zip").write_bytes(zipped(TAVERN_FOLDER))
    before = snapshot(home)
    with pytest.raises(KeyboardInterrupt):
        greenroom.import_files(tmp_path / "all.zip", progress=interrupt)
    assert snapshot(home) == before
    assert [item.new for item in greenroom.import_files(tmp_path / "all.zip").items] == [True] * 8


def test_no_name_in_a_file_decides_where_anything_is_written(tmp_path):
    library = Library(tmp_path / "a" / "b", confined=True)
    files = {"../../up.json": card("../../up"), "/abs.json": WORLD}
    assert len(importing.import_files([Source.of("x.zip", zipped(files))], library, None).items) == 2
    written = {path.relative_to(library.folder).parts[0] for path in (tmp_path / "a").rglob("*.*")}
    assert written == {"characters", "lore", "originals"} and not list(tmp_path.glob("up*"))


def test_the_command_line_prints_one_object_or_one_line_and_loads_no_graph(tmp_path):
    def run(*arguments):
        code = "import sys, greenroom.cli as c; c.main(); assert not {'langgraph', 'gradio'} & {*sys.modules}"
        environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
        command = [sys.executable, "-c", code, *arguments]
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=environment)

    (tmp_path / "chat").write_bytes(jsonl(*CHAT))
    (tmp_path / "plain.png").write_bytes(picture())
    imported = run("import", "chat", "--json")
    found = json.loads(imported.stdout)
    assert [found[key] for key in ("kind", "name", "greetings", "lore", "messages")] == [
        "chat",
        "Ada",
        0,
        0,
        5,
    ]
    exported = run("export", found["chat"])
    assert exported.stdout == "chat.md\n" and "**Ada**: None." in (tmp_path / "chat.md").read_text()
    assert imported.returncode == exported.returncode == 0
    refused = run("import", "plain.png", "--json")
    assert (refused.returncode, refused.stdout, refused.stderr.count("\n")) == (1, "", 1)
