"""Each way a call can fail, through the real clients."""

import threading
import time

import pytest

import greenroom
from tests.conftest import CAST, event, eventually, free_port, script
from tests.server import Reply

PARTIAL = ["The key is ", "under the"]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(PARTIAL, finish=None), "cut off"),
        (Reply(PARTIAL, garbage=True), "malformed"),
        (Reply(PARTIAL, error="out of memory"), "out of memory"),
        (Reply(PARTIAL, finish="length"), "length limit"),
        (Reply(status=500, error="out of memory"), "out of memory"),
        (Reply(status=429, error="slow down", retry_after="3600"), "wait a little"),
        (Reply(status=401), "API key"),
        (Reply(status=404), "mock"),
        (Reply([" \n"]), "empty reply"),
        (Reply(["<think>Hmm, the key"]), "empty reply"),
        (Reply(["Osric: Not me."]), "somebody else's line"),
    ],
)
def test_a_failure_stops_the_run_names_the_cause_and_the_chat_goes_on(start, either_server, reply, cause):
    chat = start(order="list")
    either_server.replies = [reply]
    message = event(chat, "Where is the key?", "error").message
    assert cause in message and ";" in message and "\n" not in message
    assert len(either_server.seen) == 1
    kept = [("The key is under the", "incomplete")] if reply.chunks == PARTIAL else []
    assert [(line.text, line.status) for line in chat.history] == [("Where is the key?", "complete"), *kept]
    assert chat.send("/turn Mara")[0].status == "complete"
    assert "under the" not in either_server.seen[-1].prompt


@pytest.mark.parametrize(
    ("status", "retry_after", "seconds"),
    [(429, "1.5", 1.5), (503, "", 1), (503, "Sun, 06 Nov 1994 08:49:37 GMT", 0)],
)
def test_a_busy_server_is_tried_again_when_it_asks(start, either_server, status, retry_after, seconds):
    arrivals = []
    replies = iter([Reply(status=status, error="busy", retry_after=retry_after), "Hello."])
    either_server.answer = lambda seen: arrivals.append(time.monotonic()) or next(replies)
    assert start().send("/turn Mara")[0].text == "Hello."
    assert arrivals[1] - arrivals[0] >= seconds


def test_a_server_that_stays_busy_is_given_up_on(start, either_server):
    either_server.answer = lambda seen: Reply(status=429, error="busy", retry_after="0")
    assert "wait a little" in event(start(), "/turn Mara", "error").message and len(either_server.seen) == 4


@pytest.mark.parametrize("kind", ["openai", "ollama"])
def test_a_stalled_stream_times_out(start, server, monkeypatch, kind):
    monkeypatch.setattr("engines.base.STALL_SECONDS", 0.2)
    server.replies = [Reply(["The key is"], hang=True)]
    chat = start(cast=[CAST[0] | {"model": f"{kind}:mock"}])
    assert "sent nothing for 0.2 seconds" in event(chat, "/turn Mara", "error").message
    assert server.seen[0].dropped.wait(5) and [line.status for line in chat.history] == ["incomplete"]


def test_a_failed_thought_stops_the_run_and_retry_answers_the_line(start, either_server):
    either_server.answer = lambda seen: Reply(status=500, error="no") if seen.node == "rational" else "Fine."
    chat = start(mind="full", order="list", cast=CAST[:1])
    assert "server error" in event(chat, "Hello", "error").message
    either_server.answer = lambda seen: "Fine."
    chat.send("/retry")
    assert script(chat) == [("Player", "Hello"), ("Mara", "Fine.")]


@pytest.mark.parametrize(
    ("model", "variable"), [("llama3.1:8b", "OLLAMA_HOST"), ("openai:x", "OPENAI_BASE_URL")]
)
def test_an_unreachable_server_is_named_and_the_line_is_kept(monkeypatch, model, variable):
    address = f"127.0.0.1:{free_port()}"
    monkeypatch.setenv(variable, f"http://me:hunter2@{address}")
    chat = greenroom.Chat(cast=[{"name": "Mara", "model": model}])
    message = event(chat, "Hello", "error").message
    assert "Cannot reach" in message and address in message and "hunter2" not in message
    assert script(chat) == [("Player", "Hello")]


def test_a_key_goes_only_to_its_server_and_never_comes_back(start, server, monkeypatch, home):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret")
    monkeypatch.setenv("OPENAI_ORG_ID", "sk-very-secret")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: sk-very-secret")
    with (home / "settings.toml").open("a") as file:
        file.write(f'[servers.lab]\nurl = "{server.url}/v1"\n')
    chat = start(cast=[CAST[0], CAST[1] | {"model": "lab:other"}])
    server.replies = [Reply(["So"], error="bad request from sk-very-secret")]
    assert "sk-very-secret" not in event(chat, "/turn Mara", "error").message
    chat.send("/turn Osric")
    assert ["sk-very-secret" in str(seen.headers) for seen in server.seen] == [True, False]
    assert server.seen[1].body["model"] == "other"
    assert not any(b"sk-very-secret" in path.read_bytes() for path in home.glob("greenroom.db*"))


def test_a_rambler_is_ended_at_a_sentence_and_cancelled(start, either_server):
    either_server.replies = [Reply(["This sentence has six words, see. "] * 30, hang=True)]
    [line] = start().send("/turn Mara")
    assert (line.status, len(line.text.split()), line.text[-1]) == ("complete", 96, ".")
    assert either_server.seen[0].dropped.wait(5)


def test_generation_is_cancelled_where_another_line_begins(start, either_server):
    either_server.replies = [Reply(["**Mara:** Sit.\n", "Play", "er: No", "."], hang=True)]
    events = list(start().stream("/turn Mara"))
    assert "".join(e.text for e in events if e.event == "token") == "Sit."
    assert either_server.seen[0].dropped.wait(5)


@pytest.mark.parametrize(
    ("model", "reply"),
    [
        ("mock", Reply(["Hello."], reasoning="plan")),
        ("mock", Reply(["<thi", "nk>plan</th", "ink>Hello."], delay=0.03)),
        ("mock", Reply(["plan", "</think>", "Hello."])),
        ("mock", Reply(["Okay, the user has a plan. ", "More plan.", "</think>Hello."], delay=0.2)),
        ("deepseek-r1", Reply(["A plan.\nOsric: plan", " plan</think>Hello."], delay=0.4)),
    ],
)
def test_reasoning_is_never_shown_or_passed_on(start, either_server, model, reply):
    either_server.answer = lambda seen: reply
    protocol = greenroom.api.load_settings().model.partition(":")[0]
    chat = start(cast=[card | {"model": f"{protocol}:{model}"} for card in CAST])
    events = list(chat.stream("/turn Mara"))
    assert "plan" not in str(events) and script(chat) == [("Mara", "Hello.")]


def test_reasoning_that_nothing_gave_away_is_taken_back_and_held_from_then_on(start, server):
    server.answer = lambda seen: Reply(["plan ", "</think>Hello."], delay=0.5)
    chat = start()
    assert event(chat, "/turn Mara", "rewind").text == "Hello."
    assert "plan" not in str(list(chat.stream("/turn Mara")))


@pytest.mark.parametrize("mind", ["quick", "full"])
def test_stop_cancels_the_request_and_the_rest_of_the_run(start, either_server, mind):
    either_server.answer = lambda seen: Reply(["Well, I"], hang=True)
    chat = start(order="list", mind=mind)
    run = threading.Thread(target=chat.send, args=("Hello",))
    run.start()
    eventually(lambda: either_server.seen)
    threading.Event().wait(0.1)
    chat.stop()
    run.join()
    assert [seen.dropped.wait(5) for seen in either_server.seen] == [True]
    assert [line.text for line in chat.history if line.status == "incomplete"] == ["Well, I"] * (
        mind == "quick"
    )


def test_ollama_is_told_the_context_and_spared_its_penalty(start, server, monkeypatch):
    monkeypatch.setenv("GREENROOM_CONTEXT", "3000")
    start(cast=[{"name": "Mara", "model": "llama3.1:8b"}]).send("/turn Mara")
    body = server.seen[0].body
    assert (body["model"], body["think"]) == ("llama3.1:8b", False)
    assert (body["options"]["num_ctx"], body["options"]["repeat_penalty"]) == (3000, 1.0)


def test_with_nothing_configured_a_running_ollamas_chat_model_is_used(start, server, monkeypatch):
    monkeypatch.delenv("GREENROOM_MODEL")
    server.models = ["all-minilm", "big:120b-cloud", "chatty"]
    start().send("/turn Mara")
    assert server.seen[0].body["model"] == "chatty"
