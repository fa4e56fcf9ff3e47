"""Takes, branches and saved chats."""

import sqlite3

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import greenroom
from settings.errors import GreenroomError
from story import tables
from story.archive import Archive
from story.database import FORMAT, open_database
from tests.conftest import event, script
from tests.server import Reply


def texts(chat):
    return [line.text for line in chat.history]


def test_retry_keeps_both_takes_and_hears_neither_the_old_one_nor_what_followed(start, server):
    chat = start()
    server.replies = ["First.", "Later.", "Second."]
    [first] = chat.send("/turn Mara")
    chat.send("/turn Osric")
    chat.send(f"/retry #{first.id}")
    assert texts(chat) == ["Second."] and not any(t in server.seen[-1].prompt for t in ("First.", "Later."))
    chat.send("/take")
    assert texts(chat) == ["First.", "Later."]


def test_a_failed_retry_leaves_the_take_in_place(start, server):
    chat = start()
    server.replies = ["First.", Reply(status=500)]
    chat.send("/turn Mara")
    assert event(chat, "/retry", "error") and texts(chat) == ["First."]


def test_an_edit_keeps_later_lines_and_the_original(start, server):
    chat = start()
    [line] = chat.send("I have a red key.")
    server.replies = ["Good."]
    chat.send("/turn Mara")
    chat.send(f"/edit #{line.id} I have nothing.")
    assert texts(chat) == ["I have nothing.", "Good."]
    assert event(chat, "/inspect", "inspect").calls
    chat.send("/turn Mara")
    assert "red key" not in server.seen[-1].prompt
    chat.send(f"/take #{line.id}")
    assert texts(chat) == ["I have a red key.", "Good."]


def test_undo_branch_and_redo(start):
    chat = start()
    ids = [chat.send(text)[0].id for text in "abc"]
    chat.send("/undo")
    assert texts(chat) == ["a", "b"]
    chat.send(f"/branch #{ids[0]}")
    chat.send("/redo")
    assert texts(chat) == ["a", "b", "c"]
    chat.send(f"/branch #{ids[0]}")
    chat.send("d")
    assert texts(chat) == ["a", "d"]
    chat.send("/take 1")
    assert [line.text for line in chat.send("/history")] == ["a", "b", "c"]


def test_continue_adds_to_a_reply_but_never_to_an_incomplete_one(start, server):
    chat = start()
    server.replies = ["Sit down.", "Eat.", Reply(["The"], finish=None)]
    chat.send("/turn Mara")
    chat.send("/continue")
    assert texts(chat) == ["Sit down. Eat."] and server.seen[-1].prompt.count("Sit down.") == 1
    list(chat.stream("/turn Osric"))
    assert "complete" in event(chat, "/continue", "error").message


def test_a_draft_is_not_saved_and_knows_no_card(start, server):
    chat = start()
    server.answer = lambda seen: "Player: A room, please."
    assert event(chat, "/draft ask for a bed", "draft").text == "A room, please."
    assert (
        not chat.history and "ask for a bed" in server.seen[0].prompt and "light" not in server.seen[0].prompt
    )


def test_chats_are_renamed_searched_and_deleted(start, home):
    first, second = start(), start()
    first.send("Die GRÖSSE Möwe, 100%")
    second.send("/rename Harbour nights")
    for query, found in (("größe möwe", first), ("0%", first), ("harbour", second)):
        assert [row.split()[0] for row in event(first, f"/chats {query}", "info").text.splitlines()] == [
            found.id
        ]
    gone = first.id
    first.send(f"/delete {gone}")
    assert first.id == second.id
    with pytest.raises(GreenroomError, match="no chat"):
        greenroom.Chat(resume=gone)
    with sqlite3.connect(home / "greenroom.db") as database:
        assert "Möwe" not in "".join(database.iterdump())


def test_lines_written_by_another_process_are_followed(start, home):
    chat = start()
    chat.send("a")
    other = Archive(open_database(home), home).open(chat.id)
    other.transcript.add(other.next_line("Mara", "character", "b"))
    chat.send("c")
    assert script(chat) == [("Player", "a"), ("Mara", "b"), ("Player", "c")]


def test_the_migrations_make_the_tables_that_the_code_uses(tmp_path):
    with open_database(tmp_path / "new.db").connect() as connection:
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == FORMAT and not compare_metadata(context, tables.metadata)


def test_a_database_from_a_newer_version_is_refused(tmp_path):
    with open_database(tmp_path / "new.db").begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(GreenroomError, match="newer"):
        open_database(tmp_path / "new.db")


def test_redo_returns_to_the_take_that_was_undone_and_a_pass_replaces_none(start, server):
    chat = start()
    server.replies = ["One.", "Two.", "<SKIP>"]
    for command in ("/turn Mara", "/retry", "/take 1", "/undo", "/redo"):
        chat.send(command)
    assert texts(chat) == ["One."]
    assert event(chat, "/retry", "error") and texts(chat) == ["One."]


def test_an_edit_during_a_reply_goes_to_the_line_that_was_last(start, server):
    chat = start()
    chat.send("my tpyo")
    server.replies = [Reply(["So"], hang=True)]
    running = chat.stream("/round")
    next(event for event in running if event.event == "token")
    chat.send("/edit my typo")
    assert script(chat) == [("Player", "my typo"), ("Mara", "So")]


def test_an_edit_keeps_the_players_changes_to_memories_that_it_leaves_alone(start):
    chat = start()
    chat.send("My name is Bob. It rains.")
    chat.send(f"/forget #{event(chat, '/mind Mara', 'mind').notes[0].id}")
    chat.send("/edit My name is Bob. I hate rain.")
    assert [note.text for note in event(chat, "/mind Mara", "mind").notes] == ["I hate rain."]
    chat.send("/edit My name is Rob.")
    assert [note.text for note in event(chat, "/mind Osric", "mind").notes] == ["My name is Rob."]
