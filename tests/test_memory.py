"""Long chats, and what is remembered of the player between chats."""

import os
from itertools import pairwise

import pytest

from engines.tokens import estimate
from tests.conftest import event, eventually
from tests.server import Reply

pytestmark = pytest.mark.usefixtures("either_database")


@pytest.fixture
def small_context(monkeypatch):
    monkeypatch.setenv("GREENROOM_CONTEXT", "2048")


def fill(chat, lines):
    for n in range(lines):
        chat.send(f"/narrate Wave {n} breaks on the rocks, and the rain goes on as it has all night long.")


def test_no_prompt_exceeds_the_context_and_the_window_moves_rarely(start, either_server, small_context):
    long = "Word after word. " * 60
    either_server.answer = lambda seen: "So it goes." if seen.node == "finalize" else long
    chat = start(mind="full", lore=[{"content": long, "constant": True}], steer=False)
    for _ in range(40):
        fill(chat, 1)
        chat.send("/turn Mara")
    assert all(estimate(seen.prompt) + seen.max_tokens <= 2048 for seen in either_server.seen)
    assert all(seen.max_tokens > 300 for seen in either_server.of("finalize"))
    windows = [seen.prompt.partition("so far:")[2][:80] for seen in either_server.of("finalize")[3:]]
    assert 0 < sum(a != b for a, b in pairwise(windows)) <= 12


def test_a_server_that_counts_more_tokens_than_we_do_is_sent_less(start, server, small_context):
    chat = start()
    fill(chat, 80)
    server.answer = lambda seen: Reply(["Hm."], prompt_tokens=int(1.5 * estimate(seen.prompt)))
    chat.send("/turn Mara")
    chat.send("/turn Mara")
    last = server.of("finalize")[-1]
    assert 1.5 * estimate(last.prompt) + last.max_tokens <= 2048


def test_a_card_or_a_line_too_large_is_refused_not_cut(start, server, small_context):
    chat = start(cast=[{"name": "Mara", "background": "word " * 3000}, {"name": "Osric"}])
    assert "Mara's card" in event(chat, "/turn Mara", "error").message
    chat.send("word " * 3000)
    assert "last line is too long" in event(chat, "/turn Osric", "error").message
    assert not server.seen


def test_old_lines_are_summarised_in_order_and_recalled_word_for_word(start, server, small_context):
    chat = start()
    [planted] = chat.send("/as Osric: The ledger is hidden in the chimney.")
    fill(chat, 80)
    chat.send("/turn Mara")
    assert "ledger" not in server.of("finalize")[0].prompt
    eventually(lambda: chat.send("/turn Mara") and "Summary number" in server.of("finalize")[-1].prompt)
    eventually(lambda: chat.send("/turn Mara") and any("Wave 20 " in s.prompt for s in server.of("summary")))
    summarised = "".join(seen.prompt for seen in server.of("summary"))
    assert planted.text in summarised and all(f"Wave {n} " in summarised for n in range(20))

    assert event(chat, "/recall Mara: where is the ledger?", "recall").ids[0] == planted.id
    chat.send("Where is the ledger?")
    chat.send("/turn Mara")
    assert planted.text in server.of("finalize")[-1].prompt


def test_a_failed_summary_or_encoder_is_said_once_and_caught_up(start, server, small_context):
    chat, notices = start(), []
    server.answer = lambda seen: Reply(status=500) if seen.node == "summary" else "Hm."
    for n in range(80):
        notices += [
            e.message for e in chat.stream(f"/narrate Wave {n}. {'Rain. ' * 12}") if e.event == "notice"
        ]

    def play():
        notices.extend(event.message for event in chat.stream("/turn Mara") if event.event == "notice")

    eventually(lambda: play() or (len(server.of("summary")) >= 3 and len(notices) >= 2))
    assert sorted(notice.split()[0] for notice in notices) == ["A", "Recall"]
    server.answer = lambda seen: "Caught up." if seen.node == "summary" else "Hm."
    eventually(lambda: play() or "Caught up." in server.of("finalize")[-1].prompt)
    assert len(chat.history) >= 80 + 3


def test_a_slow_summary_does_not_hold_up_replies(start, server, small_context):
    chat = start()
    server.answer = lambda seen: Reply(hang=True) if seen.node == "summary" else "Hm."
    fill(chat, 80)
    eventually(lambda: chat.send("/turn Mara") and len(server.of("summary")) == 3)
    assert chat.send("/turn Mara") and not server.of("summary")[-1].dropped.is_set()


@pytest.fixture
def told(start):
    chat = start()
    chat.send("/leave Osric")
    chat.send("Nice weather. I am allergic to olives.")
    return chat


@pytest.fixture
def remembered(start, server):
    def prompt(name="Mara", **keys):
        start(**keys).send(f"/turn {name}")
        return server.seen[-1].prompt

    return prompt


def test_only_a_witness_remembers_and_only_with_the_same_persona(told, remembered):
    assert "olives" in remembered() and "weather" not in remembered()
    assert "olives" not in remembered("Osric")
    assert "olives" not in remembered(player={"name": "Someone else"})
    assert "olives" not in remembered(afresh=True)


def test_what_came_from_an_undone_line_or_a_deleted_chat_is_forgotten(told, remembered):
    told.send("/undo")
    assert "olives" not in remembered()
    told.send("/redo")
    assert "olives" in remembered()
    told.send(f"/delete {told.id}")
    assert "olives" not in remembered()


def test_memories_are_seen_corrected_pinned_and_deleted(told, remembered):
    [note] = event(told, "/mind Mara", "mind").notes
    told.send(
        f"/correct #{note.id} I am allergic to figs, and have been ever since the summer I turned eleven."
    )
    assert "figs" in remembered() and "olives" not in remembered()
    for n in range(60):
        told.send(f"I love the number {n}.")
    assert "figs" not in remembered()
    told.send(f"/pin #{note.id}")
    assert "figs" in remembered()
    told.send(f"/forget #{note.id}")
    assert "figs" not in remembered()


def test_lore_enters_for_those_who_know_it_when_its_key_comes_up(start, server):
    chat = start(lore=[{"keys": ["cellar"], "content": "It floods.", "known_by": ["Mara"]}])
    chat.send("/turn Mara")
    chat.send("What is in the cellar?")
    chat.send("/round")
    assert ["It floods." in seen.prompt for seen in server.seen] == [False, True, False, False]
    assert "cellar" not in os.path.commonprefix([seen.prompt for seen in server.seen])
