import os
import time

import pytest

from engines.ollama import OllamaEngine
from settings.servers import Server
from tests.conftest import CAST, eventually
from tests.server import Reply

QUIET_SECONDS = 0.8  # longer than the pause before a guess


@pytest.fixture
def chat(start, server, home):
    (home / "settings.toml").unlink()
    chat = start(mind="full", order="natural")
    chat.send("/mute Wren")
    chat.send("/as Mara: Who are you?")
    eventually(lambda: server.of("finalize"))  # the prompt is being read ahead
    yield chat
    chat.send(f"/delete {chat.id}")


def nodes(server):
    return [seen.node for seen in server.seen]


def test_one_guess_is_made_in_a_pause_and_used(chat, server):
    time.sleep(QUIET_SECONDS)
    assert [(seen.node, seen.speaker) for seen in server.seen] == [("imagine", "Mara"), ("finalize", "Mara")]
    read_ahead = server.seen[-1].prompt.rpartition("\n\n")[0]
    chat.send("Mara, I am nobody.")
    assert sorted(nodes(server)[2:]) == ["emotional", "finalize", "rational"]
    assert "Imagine number 1." in read_ahead
    assert all(seen.prompt.startswith(read_ahead) for seen in server.seen[2:])


def test_thoughts_about_a_draft_are_used_only_if_it_is_sent_unchanged(chat, server):
    chat.typing("Mara, I am a spy.")
    eventually(lambda: len(server.of("finalize")) == 2)
    stale = [f"number {n}." for n, seen in enumerate(server.seen, 1) if "spy" in seen.prompt]
    chat.typing("Mara, I am nobody.")
    eventually(lambda: len(server.of("finalize")) == 3)
    read_ahead, before = server.seen[-1], len(server.seen)
    chat.send("Mara, I am nobody.")
    [spoken] = server.seen[before:]
    assert read_ahead.max_tokens == 1 and spoken.prompt == read_ahead.prompt
    assert len(server.of("imagine")) == 1 and not any(trace in spoken.prompt for trace in ["spy", *stale])


def test_a_draft_typed_during_a_reply_is_taken_up_after_it_and_a_sent_line_is_not(chat, server):
    server.replies = [Reply(["Well", " then."], delay=0.3)] * 9
    for event in chat.stream("Mara, good evening."):
        if event.event == "token":
            chat.typing("Mara, I am a spy.")
    eventually(lambda: any("spy" in seen.prompt for seen in server.of("rational")))
    chat.send("Mara, I am a spy.")
    thoughts = len(server.of("rational"))
    time.sleep(QUIET_SECONDS)
    assert len(server.of("rational")) == thoughts


def test_a_wrong_guess_is_cancelled_and_leaves_no_trace(chat, server):
    server.answer = lambda seen: Reply(["Guess"], hang=True) if "spy" in seen.prompt else "Fine."
    chat.typing("Mara, I am a spy.")
    guess = eventually(lambda: next((seen for seen in server.seen if "spy" in seen.prompt), None))
    chat.send("Osric, good evening.")
    assert guess.dropped.wait(5)
    chat.send("/turn Mara")
    assert not any(
        trace in server.of("finalize")[-1].prompt for trace in ("spy", "Guess", "Imagine number 1.")
    )


def test_after_a_wrong_guess_the_server_still_reads_the_line_only_once(chat, server):
    chat.send("Osric, good evening.")
    imagined, *others = (seen for seen in server.seen if seen.speaker == "Osric")
    shared = os.path.commonprefix([seen.prompt for seen in others])
    assert imagined.node == "imagine" and "good evening" not in imagined.prompt
    assert len(others) == 3 and "good evening" in shared and "Imagine number" in shared


def test_a_whisper_being_typed_reaches_nobody(chat, server):
    chat.typing("/whisper Osric: I am a spy.")
    time.sleep(QUIET_SECONDS)
    assert not any("spy" in seen.prompt for seen in server.seen)


@pytest.mark.parametrize("model", ["ollama:big-cloud", "paid:mock"])
def test_a_remote_or_paid_server_is_sent_no_guess(start, server, home, model):
    (home / "settings.toml").write_text(f'[servers.paid]\nurl = "{server.url}/v1"\nthink_ahead = false')
    start(mind="full", order="natural", cast=[CAST[0] | {"model": model}]).typing("Hello")
    time.sleep(QUIET_SECONDS)
    assert not server.seen


@pytest.mark.parametrize(
    ("url", "local"),
    [
        ("127.0.0.1:11434", True),
        ("http://[::1]:80", True),
        ("0.0.0.0", True),
        ("https://example.com/v1", False),
        ("192.0.2.7", False),
    ],
)
def test_only_this_machine_counts_as_local(url, local):
    """Only the address is read; nothing is contacted."""
    assert OllamaEngine("ollama", Server(url=url), "mock", None).thinks_ahead == local
