"""The library's routes under /files/: limits, visitors' privacy, and the servers form."""

import io
import json
import stat
import tomllib
from contextlib import ExitStack

import pytest
from PIL import Image
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route
from starlette.testclient import TestClient

from graph.public import House
from graph.studio import Studio
from greenroom.page import library
from greenroom.page.host import Host
from greenroom.page.library.forms import describe_forms
from greenroom.page.public import PublicHost
from settings.character import Character
from settings.servers import load_settings
from story.database import open_database
from tests.conftest import free_port
from tests.test_invent import inventor

KEY = "sk-very-secret"


def picture(colour="teal"):
    file = io.BytesIO()
    Image.new("RGB", (200, 300), colour).save(file, "png")
    return file.getvalue()


def card(name, **keys):
    return json.dumps(
        {"name": name, "description": f"{name} keeps bees.", "first_mes": "Hello."} | keys
    ).encode()


def upload(files):
    manifest = json.dumps([[name, len(content)] for name, content in files.items()])
    return b"".join([manifest.encode(), b"\n", *files.values()])


def rows(response):
    return [json.loads(row) for row in response.text.splitlines()]


def save(client, shelf, **edit):
    return client.post(f"shelves/{shelf}/save", json=edit)


@pytest.fixture
def connect():
    with ExitStack() as stack:

        def connect(host):
            routes = [Route("/", lambda _: Response()), *library.routes(host)]
            app = Starlette(routes=routes, middleware=host.middleware())
            client = stack.enter_context(TestClient(app, base_url="https://localhost/files/"))
            client.get("https://localhost/")
            return client

        yield connect


@pytest.fixture
def owner(connect, server, monkeypatch):
    monkeypatch.delenv("GREENROOM_MODEL")
    return connect(Host(Studio.own()))


@pytest.fixture
def visitors(connect, server, home, monkeypatch):
    monkeypatch.setenv("GREENROOM_HOSTING", "upload_mb = 1, storage_mb = 2")
    host = PublicHost(House(load_settings(), open_database(home), home))
    return connect(host), connect(host)


def test_the_forms_have_a_field_for_every_key_of_a_card_and_none_that_it_lacks():
    keys = [field["key"] for group in describe_forms()["Character"] for field in group["fields"]]
    assert sorted(keys) == sorted([*Character.model_fields, "books", "tags", "notes"])


def test_a_save_from_a_stale_form_or_with_a_mistake_changes_nothing(owner, home):
    item = save(owner, "characters", data={"name": "Ada"}).json()
    file = home / "characters" / "ada.toml"
    file.write_text('name = "Ada"  # by hand\n')
    for version in (item["version"], ""):
        assert save(owner, "characters", key="ada", version=version, data={"name": "Bo"}).status_code == 409
    version = owner.get("shelves/characters/item?key=ada").json()["version"]
    refused = save(owner, "characters", key="ada", version=version, data={"name": "Ada", "temperature": 9})
    assert "temperature" in refused.json()["error"]
    assert file.read_text() == 'name = "Ada"  # by hand\n'


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("shelves/characters/save", b"{", "not valid JSON"),
        ("shelves/characters/save", b"[" * 100_000, "not valid JSON"),
        ("shelves/characters/save", b'{"data": []}', "data"),
        ("shelves/characters/save", b'{"text": "name ="}', "not valid TOML"),
        ("shelves/folder/save", b"{}", "no such shelf"),
        ("shelves/characters/delete?key=../settings", b"", "no character"),
        ("pictures", b"<svg/>", "not a PNG"),
        ("play", b"{}", "a cast needs"),
        ("invent", b'{"text": " "}', "Describe the scene"),
        ("import", b"nonsense", "list of up to"),
        ("import", b'[["a.json", 10]]\nshort', "did not arrive whole"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_refused_with_its_cause(owner, path, body, cause):
    assert cause in owner.post(path, content=body).json()["error"]


def test_an_import_tells_its_progress_and_no_name_decides_where_it_writes(owner, home):
    files = {"../../ada.json": card("Ada"), "/bo.json": card("Bo"), "notes.txt": b"Buy milk."}
    *progress, report = rows(owner.post("import", content=upload(files)))
    assert progress and {row["progress"]["total"] for row in progress} == {3}
    assert sorted(item["name"] for item in report["items"]) == ["Ada", "Bo"]
    assert [skipped["file"] for skipped in report["skipped"]] == ["notes.txt"]
    assert sorted(path.name for path in (home / "characters").iterdir()) == ["ada.toml", "bo.toml"]


def test_a_replaced_portrait_is_deleted_once_nobody_has_it(owner, home):
    old, new = (owner.post("pictures", content=picture(c)).json()["portrait"] for c in ("red", "blue"))
    items = [save(owner, "characters", data={"name": name, "portrait": old}).json() for name in ("Al", "Bo")]
    for item, left in zip(items, (2, 1), strict=True):
        data = item["data"] | {"portrait": new}
        save(owner, "characters", key=item["key"], version=item["version"], data=data)
        assert len(list(home.glob("pictures/*"))) == left
    assert (home / new.removeprefix("../")).exists()


def test_a_visitor_reaches_nothing_of_anothers_or_the_owners(visitors, server, home):
    ann, bob = visitors
    server.answer = inventor
    portrait = ann.post("pictures", content=picture()).json()["portrait"]
    mine = {
        "characters": {"name": "Zelda", "portrait": portrait},
        "players": {"name": "Zelda", "portrait": portrait},
        "books": {"name": "Zelda"},
        "scenes": {"title": "Zelda", "cast": [{"use": "zelda"}]},
    }
    for shelf, data in mine.items():
        item = save(ann, shelf, data=data).json()
        assert (item["key"], item["file"]) == ("zelda", "")
        assert bob.get(f"shelves/{shelf}?text=zelda").json()["total"] == 0
        for route in ("item", "portrait", "export"):
            assert bob.get(f"shelves/{shelf}/{route}?key=zelda&form=json").status_code == 400
        for route in ("duplicate", "delete"):
            assert bob.post(f"shelves/{shelf}/{route}?key=zelda").status_code == 400
        assert save(bob, shelf, key="zelda", version=item["version"], data=data).status_code == 409
    assert ann.get("shelves/characters/portrait?key=zelda").headers["content-type"] == "image/webp"

    chat = ann.post("play", json={"scene": "zelda"}).json()["chat"]
    assert [who.get(f"chats/export?chat={chat}&form=md").status_code for who in visitors] == [200, 400]
    assert bob.post("play", json={"scene": "zelda"}).status_code == 400
    assert rows(ann.post("invent", json={"text": "Smugglers"}))[-1] == {"key": "red-tape"}
    assert rows(ann.post("import", content=upload({"ada.json": card("Ada")})))[-1]["items"]
    assert bob.get("shelves/scenes?text=tape").json()["total"] == 0
    assert bob.get("shelves/characters?text=bees").json()["total"] == 0

    [hers] = home.glob("visitors/*/pictures/*")
    for path in (portrait, str(hers), f"../../{hers.parent.parent.name}/pictures/{hers.name}"):
        error = save(bob, "characters", data={"name": "Thief", "portrait": path}).json()["error"]
        assert "portrait" in error and str(home) not in error

    settings = (home / "settings.toml").read_text()
    form = {"name": "lab", "url": server.url}
    refusals = [bob.post(f"servers/{r}", json=form) for r in ("save", "remove", "test", "default", "try")]
    assert all("Only the owner" in refusal.json()["error"] for refusal in [*refusals, bob.get("servers")])
    assert (home / "settings.toml").read_text() == settings


@pytest.mark.parametrize("path", ["import", "pictures", "shelves/characters/save"])
def test_a_visitors_upload_is_limited_whether_or_not_it_states_its_size(visitors, home, path):
    for body in (b"x" * 1_100_000, iter([b"x" * 600_000] * 2)):
        assert "limit of 1 MB" in visitors[0].post(path, content=body).json()["error"]
    assert not list(home.glob("visitors/*/*"))


def test_a_visitors_library_counts_toward_their_storage(visitors):
    saves = [save(visitors[0], "characters", data={"name": "A", "notes": "x" * 900_000}) for _ in range(3)]
    assert [response.status_code for response in saves] == [200, 200, 400]
    assert "2 MB of storage" in saves[-1].json()["error"]


def test_a_server_is_tested_saved_and_used_at_once_and_its_key_never_comes_back(owner, server, home):
    file = home / "settings.toml"
    file.write_text("# mine\nthink_ahead = false\n")
    form = {"name": "lab", "url": f"{server.url}/v1", "key": KEY, "new": True}
    assert owner.post("servers/test", json=form).json() == {"models": ["mock", "other"]}
    down = owner.post("servers/test", json=form | {"url": f"http://127.0.0.1:{free_port()}/v1"})
    assert "Cannot reach" in down.json()["error"] and "lab" not in file.read_text()

    owner.post("servers/save", json=form)
    owner.post("servers/default", json={"model": "lab:other"})
    owner.post("servers/save", json=form | {"key": "", "new": False})  # as the form comes back
    assert rows(owner.post("servers/try"))[-1]["model"] == "lab:other"
    assert f"Bearer {KEY}" in server.seen[-1].headers.values()
    assert file.read_text().startswith("# mine\n") and stat.S_IMODE(file.stat().st_mode) == 0o600
    shown = owner.get("servers")
    assert KEY not in shown.text and shown.json()["servers"][-1]["keyed"]

    owner.post("servers/remove?name=lab")
    assert KEY not in file.read_text() and load_settings().model == ""


def test_a_key_does_not_follow_a_server_to_another_address(owner, server, home, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    file, hidden = home / "settings.toml", f"http://me:{KEY}@127.0.0.1:{free_port()}/v1"
    file.write_text(f'[servers.lab]\nurl = "{hidden}"\nkey = "{KEY}"\ncontext = 2048\n')
    shown = owner.get("servers")
    assert KEY not in shown.text
    urls = {known["name"]: known["url"] for known in shown.json()["servers"]}
    for name in ("lab", "openai"):
        owner.post("servers/save", json={"name": name, "url": urls[name]})
        assert load_settings().servers[name].secret == KEY
    assert load_settings().servers["lab"].url == hidden
    elsewhere = {"kind": "openai", "url": f"http://localhost:{free_port()}/v1"}
    for name in ("lab", "openai"):
        owner.post("servers/save", json={"name": name, **elsewhere})
    assert tomllib.loads(file.read_text())["servers"] == {
        "lab": elsewhere | {"context": 2048},
        "openai": elsewhere,
    }


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"name": "local"}, "Name the server"),
        ({"name": "a:b"}, "Name the server"),
        ({"name": "ollama"}, "already a server"),
        ({"url": "file:///etc"}, "address"),
        ({"url": "http://127.0.0.1:port"}, "address"),
        ({"key": "sk-ä"}, "copy it again"),
    ],
)
def test_a_bad_server_is_refused_and_not_saved(owner, server, home, change, cause):
    form = {"name": "lab", "url": server.url, "new": True} | change
    assert cause in owner.post("servers/save", json=form).json()["error"]
    assert "servers" not in (home / "settings.toml").read_text()
