"""Who speaks, autoplay, and changing the cast."""

import pytest

import greenroom
from graph.commands import COMMANDS
from tests.conftest import event, script
from tests.server import Reply


def speakers(lines):
    return [line.speaker for line in lines]


def test_in_list_order_everyone_answers_and_hears_those_before(start, server):
    lines = start(order="list").send("Hello")
    assert speakers(lines) == ["Player", "Mara", "Osric", "Wren"]
    assert all(f"{line.speaker}: {line.text}" in server.seen[-1].prompt for line in lines[:-1])


def test_in_manual_order_and_for_written_lines_nobody_answers(start, server):
    start().send("Hello")
    chat = start(order="natural")
    chat.send("/as osric: Halt: who goes there?")
    chat.send("/narrate Thunder.")
    assert script(chat) == [("Osric", "Halt: who goes there?"), ("Narrator", "Thunder.")] and not server.seen


def test_in_natural_order_whoever_is_spoken_to_answers(start):
    chat = start(order="natural")
    assert speakers(chat.send("Wren, what do you make of Osric?"))[1] == "Wren"
    assert {"Mara", "Osric", "Wren"} <= set(speakers(chat.send("What do you all think?")))


@pytest.mark.parametrize("order", ["natural", "list"])
def test_next_names_the_speaker_without_a_model_call(start, server, order):
    chat = start(order=order)
    for calls in range(5):
        name = event(chat, "/next", "next").speaker
        assert len(server.seen) == calls and speakers(chat.send("/turn")) == [name]


def test_the_muted_hear_but_are_not_chosen(start, server):
    chat = start()
    chat.send("/mute Osric")
    lines = chat.send("/round 2")
    assert speakers(lines) == ["Mara", "Wren"] * 2
    chat.send("/unmute Osric")
    assert (
        "Osric" in speakers(chat.send("/round")) and lines[0].text in server.of("finalize", "Osric")[0].prompt
    )


@pytest.mark.parametrize("command", ["Hello", "/round", "/auto", "/turn", "/next"])
def test_with_everyone_muted_there_is_a_message_and_no_hang(start, command):
    chat = start(order="natural", cast=[{"name": "Mara"}])
    chat.send("/mute Mara")
    assert "muted" in event(chat, command, "error").message


def test_autoplay_ends_at_its_budget(start, server, home):
    (home / "settings.toml").write_text("auto_turns = 7\nthink_ahead = false")
    chat = start(steer=False)
    assert len(chat.send("/auto 2")) == 2
    lines = chat.send("/auto")
    assert len(lines) == 7 and len(set(speakers(lines))) == 3


def test_autoplay_ends_when_everybody_passes_and_no_pass_is_heard(start, server):
    chat = start(style="banter")
    server.replies = ["hi", *["<SKIP>"] * 3]
    events = list(chat.stream("/auto"))
    assert [e.status for e in events if e.event == "message"] == ["complete", "skipped", "skipped", "skipped"]
    assert "SKIP" not in str(events) and len(chat.history) == 1
    assert "SKIP" not in server.seen[-1].body["messages"][1]["content"]


def test_the_player_can_cut_into_autoplay_but_a_mistake_does_not(start, server):
    server.replies = [Reply(["And so"], hang=True)]
    chat = start()
    running = chat.stream("/auto")
    next(event for event in running if event.event == "token")
    list(chat.stream("/turn Nobody"))
    assert not chat.history
    chat.send("Wait!")
    assert [e.status for e in running if e.event == "message"] == ["incomplete"]
    assert [line.text for line in chat.history] == ["And so", "Wait!"]


@pytest.mark.parametrize("steer", [True, False])
def test_a_stalled_scene_is_steered_and_gets_a_turn_of_events(start, server, steer):
    server.answer = lambda seen: (
        "A bell rings." if seen.node == "narrator" else "I agree that we must all stay here."
    )
    lines = start(steer=steer).send("/auto 8")
    assert ("Narrator" in speakers(lines)) == steer
    assert any("fresh words" in seen.prompt for seen in server.seen) == steer


def test_the_cast_and_premise_change_mid_chat(start, server):
    chat = start(style="panel", cast=[{"name": "Ada"}])
    chat.send("Before the others came.")
    for command in (
        "/addmodel ollama:qwen3:4b",
        "/addmodel qwen3:4b",
        "/add osric",
        "/add Bo: Shy.",
        "/remove Ada",
    ):
        chat.send(command)
    chat.send("/set premise = Name a = b colour.")
    assert speakers(chat.send("/round")) == ["qwen3:4b", "qwen3:4b-2", "Osric", "Bo"]
    assert [seen.body["model"] for seen in server.seen] == ["qwen3:4b", "qwen3:4b", "mock", "mock"]
    assert all(
        "Name a = b colour." in seen.prompt and "Before the" not in seen.prompt for seen in server.seen
    )
    assert chat.send("/as qwen3:4b: Blue: the sky.")[0].text == "Blue: the sky."


@pytest.mark.parametrize(
    ("command", "hint"),
    [
        ("/rount", "/round"),
        ("/turn Marra", "Did you mean Mara?"),
        ("/whisper Osrik: hi", "Did you mean Osric?"),
        ("/whisper Mara", "/whisper NAME: TEXT"),
        ("/round 11", "1 to 10"),
        ("/auto -1", "1 to 500"),
        ("/add mara: Twin.", "used twice"),
        ("/set premis = x", "Did you mean premise?"),
        ("/set Mara: emotional = 300", "emotional"),
        ("/set style = opera", "banter"),
        ("/undo 3", "Write it as /undo"),
        ("/edit #999 x", "no line #999"),
        ("/forget #999", "no memory"),
        ("/new nowhere", "no scene"),
        ("/open nothing", "no chat"),
        pytest.param("x" * 20_001, "limit", id="long"),
    ],
)
def test_a_mistake_gets_a_hint_and_changes_nothing(start, server, command, hint):
    chat = start()
    chat.send("Hello")
    assert hint in event(chat, command, "error").message
    assert script(greenroom.Chat(resume=chat.id)) == [("Player", "Hello")] and not server.seen


def test_help_lists_every_command(start):
    text = event(start(), "/help", "info").text
    assert [row.split()[0] for row in text.splitlines()] == list(COMMANDS)
