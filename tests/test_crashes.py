"""Nothing that was reported as saved is lost: to a kill, a full disk, a second process or an upgrade."""

import json
import multiprocessing
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import psutil
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import greenroom
from settings.errors import GreenroomError
from story import database, tables
from tests.conftest import event, script
from tests.programs import GREENROOM, ROOT, process

KILLS = 100
STORED = ROOT / "tests" / "stored"


def play(environment, chat_id, commands, output):
    """`greenroom chat --json`, in a process forked from one that has done the slow imports."""
    from greenroom.terminal import chat

    os.environ.update(environment)
    os.dup2(output.fileno(), 1)
    with commands.open() as sys.stdin:
        chat("", chat_id, afresh=False, as_json=True)


def rows(folder, query):
    with database.open_database(folder).connect() as connection:
        return connection.execute(sa.text(query)).all()


def saved(events):
    return {(e["id"], e["text"]) for e in events if e["event"] == "message"}


def test_after_each_of_a_hundred_kills_every_reported_line_is_there(start, home, tmp_path):
    chance, chat_id, reported = random.Random(8), start(order="natural").id, set()
    forks = multiprocessing.get_context("forkserver")
    forks.set_forkserver_preload([__name__, "greenroom.terminal", "engines.openai"])
    for kill in range(KILLS):
        moves = ["Mara, line {}.", "/narrate Wave {}.", "/whisper Wren: psst {}", "/edit Edit {}.", "/retry"]
        commands = [chance.choice(moves).format(f"{kill}-{n}") for n in range(500)]
        (tmp_path / "commands").write_text("\n".join(commands))
        reading, writing = forks.Pipe(duplex=False)
        app = forks.Process(target=play, args=(dict(os.environ), chat_id, tmp_path / "commands", writing))
        app.start()
        writing.close()
        with reading, open(reading.fileno(), closefd=False) as output:
            assert json.loads(output.readline()) == {"event": "ready", "chat": chat_id}
            heard = [output.readline() for _ in range(chance.randrange(12))]
            time.sleep(chance.random() * 0.02)
            app.kill()
            reported |= saved(json.loads(row) for row in [*heard, *output] if row.endswith("\n"))
        app.join()
    assert len(reported) > KILLS and reported <= set(rows(home, "SELECT id, text FROM lines"))
    assert rows(home, "PRAGMA integrity_check") == [("ok",)]
    assert greenroom.Chat(resume=chat_id).send("/turn Mara")[0].status == "complete"


def terminal(chat):
    command = [*GREENROOM, "chat", "--json", "--resume", chat.id]
    return process(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def until_ready(app, command=None):
    if command:
        print(command, file=app.stdin, flush=True)
    events = [json.loads(app.stdout.readline())]
    while events[-1]["event"] != "ready":
        events.append(json.loads(app.stdout.readline()))
    return events


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="needs Linux's limits on a process")
def test_a_full_disk_is_reported_and_the_chat_goes_on_once_there_is_room(start, home):
    chat = start()
    with terminal(chat) as app:
        until_ready(app)
        events = until_ready(app, "Before.")
        limits = psutil.Process(app.pid).rlimit
        limits(psutil.RLIMIT_FSIZE, ((home / "greenroom.db-wal").stat().st_size, psutil.RLIM_INFINITY))
        for command in ("During.", "/turn Mara", "/edit Changed."):
            events += (refused := until_ready(app, command))
            assert any("could not be saved" in e.get("message", "") for e in refused)
        limits(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY,) * 2)
        events += until_ready(app, "After.")
    assert saved(events) == set(rows(home, "SELECT id, text FROM lines"))
    assert script(greenroom.Chat(resume=chat.id)) == [("Player", "Before."), ("Player", "After.")]
    assert rows(home, "PRAGMA integrity_check") == [("ok",)]


def test_two_processes_writing_one_chat_keep_every_line_on_one_branch(either_database, start):
    chat = start()
    with terminal(chat) as first, terminal(chat) as second:
        for app in (first, second):
            until_ready(app)
        for name, app in enumerate((first, second)):
            print(*(f"{name}-{n}\n/turn Mara" for n in range(25)), sep="\n", file=app.stdin, flush=True)
        events = [e for app in (first, second) for _ in range(50) for e in until_ready(app)]
    assert [e for e in events if e["event"] == "error"] == []
    history = greenroom.Chat(resume=chat.id).history
    assert len(history) == 100 and {(line.id, line.text) for line in history} == saved(events)


def test_the_migrations_make_the_tables_that_the_code_expects(either_database, home):
    with database.open_database(home).connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_each_format_has_a_stored_chat():
    formats = sorted(path.name[:4] for path in (database.MIGRATIONS / "versions").glob("0*.py"))
    assert [path.stem for path in sorted(STORED.glob("*.sql"))] == formats and formats[-1] == database.FORMAT


@pytest.mark.parametrize("dump", sorted(STORED.glob("*.sql")), ids=lambda path: path.stem)
def test_a_stored_chat_opens_whole(server, home, dump):
    with closing(sqlite3.connect(home / "greenroom.db")) as old:
        old.executescript(dump.read_text(encoding="utf-8"))
    chat = greenroom.Chat(resume="stored")
    assert script(chat) == [("Jo", "My name is Jo, 你好."), ("Mara", "Second take."), ("Jo", "Psst.")]
    assert [line.heard_by for line in chat.history] == [["Mara", "Osric"], ["Osric"], ["Osric"]]
    mind = event(chat, "/mind Mara", "mind")
    assert mind.feelings[-1]["mood"] == "wary" and {n.kind for n in mind.notes} == {"memory", "imagined"}
    inspected = event(chat, f"/inspect #{chat.history[1].id}", "inspect")
    assert len(inspected.thoughts) == 3 and "你好" in inspected.calls[-1]["prompt"][1]["content"]
    chat.send("/undo")
    chat.send("/take 1")
    assert chat.history[-1].text == "First take."
    chat.send("/turn Mara")
    assert "She put out the light." in server.seen[-1].prompt


@pytest.fixture
def next_format(monkeypatch, tmp_path):
    """Installs a migration that follows the current format and does `step`."""

    def install(step):
        shutil.copytree(database.MIGRATIONS, tmp_path / "migrations")
        (tmp_path / "migrations" / "versions" / "9999_next.py").write_text(
            f"from alembic import op\nrevision, down_revision = '9999', '{database.FORMAT}'\n"
            f"def upgrade():\n    op.execute(\"UPDATE lines SET text = 'changed'\")\n    {step}\n"
        )
        monkeypatch.setattr(database, "MIGRATIONS", tmp_path / "migrations")
        monkeypatch.setattr(database, "FORMAT", "9999")

    return install


def test_the_database_is_backed_up_before_a_migration(either_database, start, home, next_format):
    start().send("Keep me.")
    before = database.FORMAT
    next_format("pass")
    assert rows(home, "SELECT text FROM lines") == [("changed",)]
    if either_database:
        assert rows(home, f"SELECT text FROM backup_{before}.lines") == [("Keep me.",)]
    else:
        with closing(sqlite3.connect(home / f"greenroom.db.{before}.backup")) as backup:
            assert backup.execute("SELECT text FROM lines").fetchall() == [("Keep me.",)]


def test_a_migration_that_fails_changes_nothing(either_database, start, home, next_format):
    (chat := start()).send("Keep me.")
    next_format("op.execute('DROP TABLE missing')")
    with pytest.raises(GreenroomError, match="Cannot open"):
        database.open_database(home)
    assert [line.text for line in chat.send("/history")] == ["Keep me."]
    with chat._session.studio.archive.database.connect() as connection:
        assert connection.scalar(sa.text("SELECT text FROM lines")) == "Keep me."


def test_a_database_from_a_newer_version_is_refused_untouched(home):
    with closing(sqlite3.connect(home / "greenroom.db")) as newer:
        newer.executescript("CREATE TABLE alembic_version AS SELECT '9999' AS version_num")
    before = {path: path.read_bytes() for path in home.iterdir()}
    with pytest.raises(GreenroomError, match="newer Greenroom"):
        database.open_database(home)
    assert {path: path.read_bytes() for path in home.iterdir()} == before


@pytest.mark.parametrize("url", ["mysql://me:hunter2@127.0.0.1/x", "postgresql://me:hunter2@127.0.0.1:x/y"])
def test_a_bad_database_address_is_named_without_its_password(home, monkeypatch, url):
    monkeypatch.setenv("GREENROOM_DATABASE_URL", url)
    with pytest.raises(GreenroomError, match="GREENROOM_DATABASE_URL") as refusal:
        database.open_database(home)
    assert "hunter2" not in str(refusal.value)


def test_any_character_can_be_said(either_database, start):
    assert start().send("a\0b 🎭 %s :name \\")[0].text.replace("\0", "") == "ab 🎭 %s :name \\"
