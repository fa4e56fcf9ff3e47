"""Recall, with the real models unless a test takes them away."""

import random
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import huggingface_hub
import numpy as np
import psutil
import pytest

from engines import encoders
from story.recall import EncoderError, Recall, ranking
from story.recall.corpus import Corpus
from story.recall.dates import dated
from story.recall.names import Name
from story.recall.words import is_english


@dataclass(frozen=True)
class Line:
    id: int
    speaker: str
    text: str
    created: float = 0


def chat(*texts, start=1):
    return [Line(start + n, ("Mara", "Osric")[n % 2], text) for n, text in enumerate(texts)]


INN = chat(
    "The storm has shut the harbour for a week.",
    "I will have another bowl of the stew.",
    "My daughter plays the violin every evening.",
    "That roof of yours is leaking again.",
    "I buried the silver under the old pear tree.",
    "The tax collector is due on Monday.",
    "We are nearly out of candles.",
    "My horse went lame on the north road.",
)
FRENCH = chat(
    "La tempête a fermé le port pour une semaine.",
    "Je reprendrais bien un bol de ragoût.",
    "Ma fille joue du violon tous les soirs.",
    "Ton toit fuit encore.",
    "J'ai enterré l'argent sous le vieux poirier.",
    "Le percepteur arrive lundi.",
)
CHINESE = chat(
    "暴风雨让港口关闭了。", "再来一碗汤。", "我女儿每天晚上拉小提琴。", "屋顶又漏水了。", "我的猫不见了。"
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a folder?" / "index #1.sqlite"


@pytest.fixture
def recall(path):
    with closing(Recall(path)) as recall:
        yield recall


@pytest.fixture
def unloaded(monkeypatch):
    """The models as a new process finds them."""
    for name in ("ENGLISH", "MULTILINGUAL", "RERANKER"):
        monkeypatch.setattr(encoders, name, replace(getattr(encoders, name)))


def unreachable(*args, **kwargs):
    raise ConnectionError


def test_finds_a_line_by_meaning_alone(recall):
    recall.index(INN, should_stop=lambda: True)
    assert recall.search("Who is a musician?", INN) == []
    recall.index(INN)
    assert recall.search("Who is a musician?", INN, 1) == [3]


@pytest.mark.parametrize(
    ("query", "reread"),
    [
        ("Good evening. Who hid the coins?", True),
        ("Tell me about the hidden coins.", True),
        ("hidden coins", True),
        ("It is a foul night. Somebody has hidden the coins.", False),
    ],
)
def test_only_a_question_or_a_phrase_is_reranked(recall, monkeypatch, query, reread):
    recall.index(INN)
    monkeypatch.setattr(encoders.Bert, "score", lambda self, query, passage: 100 * passage.endswith("week."))
    assert recall.search(query, INN, 1) == [1 if reread else 5]


@pytest.mark.parametrize("query", ["{}, who hid the coins?", "Who hid the coins, {}?"])
def test_a_name_that_only_addresses_is_not_embedded(recall, monkeypatch, query):
    recall.index(INN)
    embed, read = encoders.Bert.embed, []
    monkeypatch.setattr(encoders.Bert, "embed", lambda self, text: read.append(text) or embed(self, text))
    recall.search(query.format(INN[0].speaker), INN)
    assert [INN[0].speaker in text for text in read] == [False]


def test_a_query_that_was_just_looked_up_runs_no_model(recall, monkeypatch):
    recall.index(INN)
    found = recall.search("Who is a musician?", INN)
    monkeypatch.setattr(encoders.Bert, "_read", unreachable)
    assert recall.search("Who is a musician?", INN) == found


@pytest.mark.parametrize(
    ("lines", "query"),
    [(FRENCH, "Qui est musicienne ?"), (CHINESE, "谁会乐器？"), (CHINESE, "Who is a musician?")],
)
def test_finds_by_meaning_in_other_languages(recall, lines, query):
    recall.index(lines)
    assert recall.search(query, lines, 1) == [3]


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("I was painting boats.", "painted boat"),
        ("我的猫不见了。", "猫在哪里"),
        ("灯台のランプが消えた。", "ランプはどこ"),
        ("กุญแจอยู่ใต้พรม", "กุญแจอยู่ไหน"),
        ("열쇠는 상자에 있다", "열쇠가 어디"),
        ("Я спрятал серебро под старой грушей.", "Где СЕРЕБРА?"),
        ("चाबी मेज़ पर है", "चाबी कहाँ"),
        ("المفتاح تحت السجادة", "أين المفتاح"),
        ("Le café est fermé.", "cafe"),
    ],
)
def test_keywords_work_in_any_script(recall, text, query):
    lines = chat("Yes.", "No.", text, "Hm.", "Oh.")
    recall.index(lines, should_stop=lambda: True)
    assert recall.search(query, lines, 1) == [3]


@pytest.mark.parametrize(("query", "expected"), [("gouvernement", 20), ("enterrer", 5)])
def test_foreign_keywords_match_whole_or_with_another_ending(recall, query, expected):
    lines = FRENCH + chat("Le gouvernement est tombé.", start=20)
    recall.index(lines, should_stop=lambda: True)
    assert recall.search(query, lines, 1) == [expected]


def test_a_foreign_query_in_an_english_chat_is_left_to_keywords(recall):
    lines = INN + chat("The sign on the door is 灯台守.", start=20)
    recall.index(lines, should_stop=lambda: True)
    by_keywords = recall.search("灯台守は誰", lines)
    recall.index(lines)
    assert recall.search("灯台守は誰", lines) == by_keywords
    assert by_keywords[0] == 20


def test_tells_english_from_its_neighbours():
    dutch = (
        "De storm heeft de haven een week gesloten. Mijn dochter is in de keuken en speelt elke avond viool."
    )
    assert is_english(line.text for line in INN)
    assert not is_english(line.text for line in FRENCH)
    assert not is_english([dutch, dutch])
    assert not is_english(["こんにちは"])


def test_unheard_lines_change_nothing(tmp_path):
    heard = [replace(line, id=line.id * 10) for line in INN]
    secrets = [
        Line(line.id + n, "Spy", "The silver, the silver! Where is it?") for line in heard for n in (1, 2)
    ]
    clean, full = Recall(tmp_path / "clean"), Recall(tmp_path / "full")
    clean.index(heard)
    full.index(sorted(heard + secrets, key=lambda line: line.id))
    dice = random.Random(0)
    for query in ("Where is the silver?", "What did Spy say of the silver horse?", "candles and stew"):
        for _ in range(5):
            among = [line for line in heard if dice.random() < 0.7]
            found = full.search(query, among)
            assert found == clean.search(query, among)
            assert sorted(found) == [line.id for line in among]


def test_an_answer_is_found_through_its_question(recall):
    lines = INN[:4] + chat("What is the password?", "Swordfish.", start=20) + INN[4:]
    recall.index(lines, should_stop=lambda: True)
    assert set(recall.search("password", lines, 2)) == {20, 21}


def test_of_two_equal_matches_the_statement_comes_before_the_question():
    lines, equal = chat("The ferry left.", "The ferry left?"), np.ones(2)
    statement, question = ranking.fuse(equal, equal, np.zeros(2), np.zeros(2), Corpus((1, 2), lines))
    assert statement > question


def test_prefers_the_speaker_asked_about(recall):
    lines = [Line(20, "Mara", "I like plums."), *INN, Line(21, "Osric", "I like pears.")]
    recall.index(lines)
    assert recall.search("What fruit does Mara like?", lines, 1) == [20]
    assert recall.search("What fruit does Osric like?", lines, 1) == [21]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("Mara", "Where is mara's key?", True),
        ("Mara", "Mara, where is it?", False),
        ("Mara", "Where is it, Mara?", False),
        ("Mara", "Mara: Where is it?", False),
        ("Mara", "I ran a marathon.", False),
        ("Old Tom", "Did Tom come?", True),
        ("Old Tom", "It is an old boat.", False),
        ("You", "Did you come?", False),
        ("小明", "小明的猫在哪里", True),
        ("C++ (bot)", "Is C++ (bot) here?", True),
    ],
)
def test_addressing_someone_is_not_asking_about_them(name, text, expected):
    assert Name(name).is_subject_of(text) == expected


DIARY = [
    Line(1, "Mara", "I baked a pie.", datetime(2025, 3, 5, 12).timestamp()),
    Line(2, "Mara", "Maybe I baked a loaf.", datetime(2026, 3, 20, 12).timestamp()),
    Line(3, "Mara", "I baked a cake.", datetime(2026, 5, 3, 12).timestamp()),
    Line(4, "Mara", "I baked a tart for the June fair.", datetime(2026, 9, 9, 12).timestamp()),
]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("What did you bake on 3 May?", [3]),
        ("What did you bake on the 1st of May, 2026?", [3]),
        ("What did you bake on May 4th?", []),
        ("what did you bake in march?", [1, 2]),
        ("What did you bake in March 2025?", [1]),
        ("And February 28, 2025?", [1]),
        ("What did you bake in June?", [4]),
        ("May I ask why we march?", []),
        ("And on 99 March 9999?", []),
    ],
)
def test_a_date_picks_the_lines_said_then_or_naming_it(query, expected):
    assert [line.id for line, hit in zip(DIARY, dated(query, DIARY), strict=True) if hit] == expected


def test_a_date_decides_between_like_lines(recall):
    recall.index(DIARY)
    queries = ("What did you bake in March 2025?", "What did you bake on 3 May?")
    assert [recall.search(query, DIARY, 1) for query in queries] == [[1], [3]]


def test_finds_what_comes_late_in_a_long_line(recall):
    lines = INN + chat("The rain fell and the fire burned low. " * 150 + "The key is in the well.", start=20)
    recall.index(lines)
    assert recall.search("Where is the key?", lines, 1) == [20]


@pytest.mark.parametrize(
    "query",
    [
        '" OR *',
        "NEAR(a b) AND text: -^x",
        "{text} '; --",
        "a\0b \ud83d",
        "❤️ ǅ ℃",
        "the",
        "x" * 20_000,
        "猫犬" * 10_000,
    ],
    ids=range(8),
)
def test_any_text_is_safe(recall, query):
    lines = INN + chat(query, "", start=20)
    recall.index(lines)
    found = recall.search(query, lines, 3)
    assert len(set(found)) == len(found) <= 3
    assert set(found) <= {line.id for line in lines}


def test_nothing_to_search_for_or_in(recall, path):
    assert recall.search("silver", INN) == []
    assert not path.exists()
    recall.index(INN)
    assert recall.search(" ?! ", INN) == recall.search("silver", []) == recall.search("silver", INN, 0) == []


def test_indexing_stops_when_asked_and_never_repeats_work(recall, path, monkeypatch):
    embedded = []
    embed = encoders.Bert.embed
    monkeypatch.setattr(encoders.Bert, "embed", lambda self, text: embedded.append(text) or embed(self, text))
    recall.index(INN, should_stop=lambda: len(embedded) >= 3)
    assert len(embedded) == 3
    Recall(path).index(INN)
    recall.index(INN)
    assert len(embedded) == len(INN)


def test_a_half_indexed_chat_is_searched_whole(recall):
    recall.index(INN[:4])
    recall.index(INN, should_stop=lambda: True)
    assert recall.search("lame horse", INN, 1) == [8]


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"rubbish" * 999)])
def test_a_lost_index_is_rebuilt(recall, path, damage):
    recall.index(INN)
    damage(path)
    recall.index(INN)
    assert recall.search("silver", INN, 1) == [5]


def test_search_does_not_wait_for_a_writer(recall, path):
    recall.index(INN)
    with closing(sqlite3.connect(path)) as db:
        db.execute("BEGIN EXCLUSIVE")
        assert recall.search("silver", INN, 1) == [5]


def test_without_a_model_keywords_work_and_indexing_catches_up(recall, unloaded, monkeypatch):
    with monkeypatch.context() as offline:
        offline.setattr(encoders, "fetch", unreachable)
        with pytest.raises(EncoderError, match="could not be downloaded or loaded"):
            recall.index(INN)
        assert recall.search("silver", INN, 1) == [5]
    with pytest.raises(EncoderError):  # too soon to try again
        recall.index(INN)
    later = encoders.time.monotonic() + encoders.RETRY_SECONDS
    monkeypatch.setattr(encoders.time, "monotonic", lambda: later)
    recall.index(INN)
    assert recall.search("Who is a musician?", INN, 1) == [3]


def test_search_does_not_wait_for_a_download(recall, monkeypatch):
    recall.index(INN)
    monkeypatch.setattr(encoders, "ENGLISH", replace(encoders.ENGLISH))
    started, finish = threading.Event(), threading.Event()
    fetch = encoders.fetch

    def slow_fetch(*args):
        started.set()
        assert finish.wait(60)
        return fetch(*args)

    monkeypatch.setattr(encoders, "fetch", slow_fetch)
    indexing = threading.Thread(target=recall.index, args=(INN,))
    indexing.start()
    assert started.wait(60)
    found = recall.search("silver", INN, 1), recall.search("Who is a musician?", INN)
    finish.set()
    indexing.join()
    assert found == ([5], [])


def test_cached_models_load_silently_and_without_the_hub(recall, path, monkeypatch, request, capfd):
    recall.index(INN)
    request.getfixturevalue("unloaded")
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", unreachable)
    assert Recall(path).search("Who is a musician?", INN, 1) == [3]
    assert capfd.readouterr().out == ""


def test_the_graph_reproduces_the_published_model():
    """The model card of cross-encoder/ms-marco-MiniLM-L6-v2 gives 8.607 and -4.320 for these."""
    model, query = encoders.RERANKER.load(), "How many people live in Berlin?"
    answer = (
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers."
    )
    assert model.score(query, answer) == pytest.approx(8.607, abs=0.5)
    assert model.score(query, "Berlin is well known for its museums.") == pytest.approx(-4.320, abs=0.5)


def test_a_loaded_model_keeps_few_files_open():
    model = replace(encoders.RERANKER)
    before = psutil.Process().num_fds()
    model.load()
    assert psutil.Process().num_fds() - before < 10


def test_importing_loads_no_runtime():
    code = "import sys, story.recall; assert not {'onnx', 'onnxruntime', 'tokenizers'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parent.parent)
