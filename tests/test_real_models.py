"""The 135M model, through the built-in engine and through a real Ollama. Only mechanics count."""

import asyncio
import os
import shutil
import subprocess
from contextlib import closing

import httpx
import psutil
import pytest

import greenroom
from engines.base import ModelError, Report, Request
from engines.builtin import weights
from engines.builtin.engine import BuiltinEngine
from engines.ollama import OllamaEngine
from nodes.calling import Answer
from nodes.question import Question
from settings.servers import Server
from tests.conftest import CAST, SMALL_MODEL, event, eventually
from tests.programs import GREENROOM, process, run
from tests.server import GOES_ON, STARTS_AFRESH

OLDER_FORM = (
    "<|im_start|>system\n{{ .System }}<|im_end|>\n<|im_start|>user\n{{ .Prompt }}<|im_end|>\n"
    "<|im_start|>assistant\n{{ .Response }}<|im_end|>\n"
)


def chat_on(model):
    chat = greenroom.Chat(cast=[card | {"model": model} for card in CAST], order="manual", words=30)
    for n in range(25):  # the model copies the label that it has seen most, so let that be its own
        chat.send(f"/as Mara: Wave {n} breaks on the rocks, and the rain goes on as it has all night long.")
    chat.send("Is there a room for the night?")
    return chat


def reply(chat, name):
    """It sometimes writes another's line or only blanks, which is an error; so it gets many tries."""
    for _ in range(20):
        events = list(chat.stream(f"/turn {name}"))
        errors = [e.message for e in events if e.event == "error"]
        if not errors:
            return events
        assert "empty" in errors[0] or "length limit" in errors[0]
    raise AssertionError(errors)


def engine_processes(parent=None):
    return [p for p in psutil.Process(parent).children() if "server.py" in " ".join(p.cmdline())]


@pytest.fixture
def ollama(tmp_path):
    """A running Ollama. Call it with a template to give it the model `smol`."""
    if not shutil.which("ollama"):
        pytest.skip("Ollama is not installed")
    env = os.environ | {
        "OLLAMA_MODELS": str(tmp_path / "models"),
        "OLLAMA_NO_CLOUD": "1",
        "HOME": str(tmp_path),
    }

    def create(template):
        rows = f'FROM {weights.fetch(SMALL_MODEL, print)}\nTEMPLATE """{template}"""\n'
        (tmp_path / "Modelfile").write_text(f"{rows}PARAMETER stop <|im_end|>\n")
        subprocess.run(["ollama", "create", "smol"], env=env, cwd=tmp_path, check=True, capture_output=True)

    with process(["ollama", "serve"], env=env, stderr=subprocess.DEVNULL):
        eventually(lambda: subprocess.run(["ollama", "list"], env=env, capture_output=True).returncode == 0)
        yield create


def test_a_running_ollama_is_found_and_plays(ollama):
    ollama(GOES_ON)
    assert "ollama:smol:latest" in run("doctor").stdout
    chat = chat_on("")
    assert any(e.event == "token" for e in reply(chat, "Mara"))
    calls = event(chat, "/inspect", "inspect").calls
    assert [call["model"] for call in calls] == ["ollama:smol:latest"] * 4
    assert all(400 < call["prompt_tokens"] <= call["prompt_estimate"] for call in calls[:3])
    assert "ollama pull absent" in event(chat_on("absent"), "/turn Mara", "error").message


def test_ollama_is_given_openings_only_if_the_template_goes_on_from_them(ollama):
    async def claimed_and_found():
        engine = OllamaEngine("ollama", Server(url=os.environ["OLLAMA_HOST"]), "smol", None)
        await engine.prepare(print)
        question = Question(engine, (("Be brief.",), ("Hello.",)), 1)
        plain, begun = Answer("", question), Answer("", question.begun_with("The"))
        await plain.listen()
        await begun.listen()
        return engine.takes_openings, begun.report.prompt_tokens == plain.report.prompt_tokens + 1

    for template, goes_on in [(GOES_ON, True), (OLDER_FORM, True), (STARTS_AFRESH, False)]:
        ollama(template)
        assert asyncio.run(claimed_and_found()) == (goes_on, goes_on)


def test_on_the_built_in_engine_four_nodes_read_the_history_once_and_a_crash_is_survived():
    others = set(engine_processes())
    chat = chat_on(f"local:{SMALL_MODEL}")
    reply(chat, "Mara")
    calls = event(chat, "/inspect", "inspect").calls
    read = [call["prompt_tokens"] - call["cached_tokens"] for call in calls]
    assert len(calls) == 4 and sum(read) < 1.6 * calls[0]["prompt_tokens"] and sorted(read)[-2] < 250

    [engine] = set(engine_processes()) - others
    [address] = [c.laddr for c in engine.net_connections() if c.status == "LISTEN"]
    assert address.ip == "127.0.0.1"
    assert httpx.post(f"http://127.0.0.1:{address.port}/v1/chat/completions", json={}).status_code == 401
    engine.kill()
    eventually(lambda: engine.status() == psutil.STATUS_ZOMBIE and engine.num_threads() == 1)
    assert reply(chat, "Mara")


def test_the_built_in_engine_takes_up_a_favoured_word(monkeypatch):
    monkeypatch.setattr("engines.openai.FAVOUR", 100)

    async def first_word():
        with closing(BuiltinEngine(SMALL_MODEL, None)) as engine:
            await engine.prepare(print)
            request = Request([{"role": "user", "content": "Hello."}], 30, 1, favoured=("lighthouse",))
            return "".join([piece async for piece in engine.stream(request, Report(engine.name))])

    assert asyncio.run(first_word()).strip() in ("l", "light", "lighthouse")


def test_the_built_in_engine_goes_on_from_an_opening():
    async def answer():
        with closing(BuiltinEngine(SMALL_MODEL, None)) as engine:
            await engine.prepare(print)
            assert engine.takes_openings
            question = Question(engine, (("Be brief.",), ("Hello.",)), 3, temperature=0)
            return await Answer("finalize", question.begun_with("The capital of France is")).listen()

    assert asyncio.run(answer()).startswith("The capital of France is Paris")


def test_the_built_in_engine_dies_with_the_app(monkeypatch):
    monkeypatch.setenv("GREENROOM_MODEL", f"local:{SMALL_MODEL}")
    with process([*GREENROOM, "chat", "--json"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as app:
        print("/turn Mara", file=app.stdin, flush=True)
        [engine] = eventually(lambda: engine_processes(app.pid), 120)
        app.kill()
    eventually(lambda: not engine.is_running() or engine.status() == psutil.STATUS_ZOMBIE)


def test_with_nothing_configured_a_default_that_cannot_be_had_gives_way_to_a_smaller_one(
    monkeypatch, tmp_path
):
    monkeypatch.setattr(weights, "DEFAULTS", (str(tmp_path / "gone.gguf"), SMALL_MODEL))
    chat = chat_on("")
    notice = event(chat, "/turn Mara", "notice").message
    assert "SmolLM2-135M-Instruct, a smaller model" in notice and "ollama pull" in notice


def test_a_missing_or_broken_model_file_is_named(tmp_path):
    with pytest.raises(ModelError, match=r"gone\.gguf is not a file"):
        weights.fetch(str(tmp_path / "gone.gguf"), print)
    (tmp_path / "broken.gguf").write_text("not a model")
    assert "could not load" in event(chat_on(f"local:{tmp_path}/broken.gguf"), "/turn Mara", "error").message


def test_a_hub_timeout_that_means_never_does_not_break_downloads(server, tmp_path):
    """The stand-in server has no files, so the most that can be reached is its refusal."""
    hub = {"HF_ENDPOINT": server.url, "HF_HOME": str(tmp_path), "HF_HUB_ETAG_TIMEOUT": str(2**40)}
    done = run("chat", lines=["/turn Mara"], env=os.environ | hub | {"GREENROOM_MODEL": "local:a/b/c.gguf"})
    assert "could not be fetched" in done.stdout + done.stderr
