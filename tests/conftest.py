import os
import secrets
import socket
import time

import psycopg
import pytest
import sqlalchemy as sa
from hypothesis import settings

import greenroom
from engines.encoders import Encoder, EncoderError
from tests.postgres import PG_CTL, postgres_server
from tests.server import ModelServer

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CAST = [
    {"name": "Mara", "role": "innkeeper", "personality": "Warm.", "secret": "She put out the light."},
    {"name": "Osric", "role": "officer", "personality": "Dry.", "secret": "He slept on watch."},
    {"name": "Wren", "role": "deckhand", "personality": "Prickly.", "secret": "She stole the pearls."},
]


def pytest_runtest_logreport(report):
    if report.skipped and os.environ.get("CI"):
        pytest.exit(f"Nothing may be skipped in CI, but {report.nodeid} was: {report.longrepr}", 1)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(check, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


def script(chat):
    return [(line.speaker, line.text) for line in chat.history]


def event(chat, command, kind):
    [found] = [event for event in chat.stream(command) if event.event == kind]
    return found


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has its own data folder, and can reach none of the user's servers."""
    for name in list(os.environ):
        if name.startswith(("GREENROOM_", "OPENAI_", "OPENROUTER_", "SPACE_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("OLLAMA_HOST", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{free_port()}/v1")
    monkeypatch.setenv("GREENROOM_HOME", str(tmp_path / "home"))
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "settings.toml").write_text(
        "think_ahead = false\n"
    )  # so that requests can be counted
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def _databases_closed():
    """The API keeps each data folder open, and hundreds of them would use up the file descriptors."""
    engines = set()

    def note(connection):
        engines.add(connection.engine)

    sa.event.listen(sa.Engine, "engine_connect", note)
    yield
    sa.event.remove(sa.Engine, "engine_connect", note)
    for engine in list(engines):
        engine.dispose()


@pytest.fixture
def server(monkeypatch):
    def unavailable(_):
        raise EncoderError("No encoder.")

    server = ModelServer()
    monkeypatch.setenv("OLLAMA_HOST", server.url)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("GREENROOM_MODEL", "openai:mock")
    monkeypatch.setattr(
        Encoder, "load", unavailable
    )  # keywords are enough here; test_recall has the encoders
    monkeypatch.setattr(Encoder, "at_hand", lambda _: None)
    monkeypatch.setattr("story.evidence._vectors", {})  # an earlier test may have studied the same card
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture(params=["openai", "ollama"])
def either_server(request, server, monkeypatch):
    monkeypatch.setenv("GREENROOM_MODEL", f"{request.param}:mock")
    return server


@pytest.fixture(scope="session")
def postgres_url():
    if not PG_CTL:
        pytest.skip("PostgreSQL is not installed")
    with postgres_server(free_port()) as url:
        yield url


@pytest.fixture
def postgres(postgres_url, home, monkeypatch):
    """Puts the chats in a fresh PostgreSQL database."""
    name = f"test_{secrets.token_hex(4)}"
    with psycopg.connect(f"{postgres_url}/postgres", autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        monkeypatch.setenv("GREENROOM_DATABASE_URL", f"{postgres_url}/{name}")
        yield f"{postgres_url}/{name}"
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(params=["sqlite", "postgres"])
def either_database(request):
    return request.getfixturevalue("postgres") if request.param == "postgres" else None


@pytest.fixture
def start(server):
    """Starts a chat of three, where nobody speaks unless asked and a reply is one call."""
    return lambda **keys: greenroom.Chat(**{"cast": CAST, "order": "manual", "mind": "quick"} | keys)
