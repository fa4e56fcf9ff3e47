"""A rehearsal of a Hugging Face Space: its install, its variables, and its cross-site frame."""
# ruff: noqa: F811  (fixtures)

import shutil
import subprocess
import zipfile
from contextlib import closing

import psutil
import pytest
import yaml
from playwright.sync_api import expect

from tests.browsing import chromium, last_line, tab, until  # noqa: F401
from tests.conftest import free_port
from tests.programs import ROOT, web_app
from tests.server import ModelServer

SPACE = yaml.safe_load((ROOT / "README.md").read_text("utf-8").split("---\n")[1])
ADDED = [f"gradio[oauth,mcp]=={SPACE['sdk_version']}", "uvicorn>=0.14.0", "websockets>=10.4", "spaces"]
SANDBOX = "allow-downloads allow-forms allow-modals allow-popups allow-same-origin allow-scripts"


@pytest.fixture
def space(tmp_path):
    """The requirements come first and alone, then the repository. Returns the command that starts it."""
    folder, python = tmp_path / "app", tmp_path / "env" / "bin" / "python"
    folder.mkdir()
    shutil.copy(ROOT / "requirements.txt", folder)
    create = ["uv", "venv", "--python", SPACE["python_version"], tmp_path / "env"]
    if not shutil.which("uv") or subprocess.run(create, cwd=folder, capture_output=True).returncode:
        pytest.skip(f"It needs uv and Python {SPACE['python_version']}")
    install = ["uv", "pip", "install", "--quiet", "--python", python, "-r", "requirements.txt", *ADDED]
    subprocess.run(install, cwd=folder, check=True)
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".*", "__pycache__"), dirs_exist_ok=True)
    yield [python, folder / SPACE["app_file"]]
    shutil.rmtree(tmp_path / "env")


def test_the_repository_runs_as_a_public_space_inside_a_frame(space, tab, chromium, server, monkeypatch):
    port, provider = free_port(), ModelServer()
    hub = f"http://localhost:{provider.server_port}"  # another site than 127.0.0.1
    monkeypatch.delenv("PYTHONPATH", raising=False)
    for name, value in {
        "SYSTEM": "spaces",
        "SPACE_ID": "somebody/greenroom",
        "SPACE_HOST": f"127.0.0.1:{port}",
        "GRADIO_SERVER_NAME": "127.0.0.1",
        "GRADIO_SERVER_PORT": str(port),
        "GRADIO_SSR_MODE": "true",
        "GREENROOM_HOSTING": f'embedded_in = ["{hub}"], providers = {{mine = "{provider.url}/v1"}}',
    }.items():
        monkeypatch.setenv(name, value)
    server.replies, provider.replies = ["Good evening."], ["On your own key."]

    def enter(tab, url):
        tab.goto(hub)
        tab.evaluate(
            "(html) => document.body.innerHTML = html",
            f'<iframe src="{url}?__theme=dark" sandbox="{SANDBOX}" width="1350" height="950"></iframe>',
        )
        frame = tab.frame_locator("iframe")
        last_line(frame).wait_for(timeout=120_000)  # a new environment has no compiled files
        return frame

    def say(frame, text):
        frame.locator("#say textarea").fill(text)
        frame.locator("#say textarea").press("Enter")

    with web_app(space, cwd=space[1].parent) as (url, app):
        frame = enter(tab, url)
        expect(last_line(frame)).to_contain_text("the cat")
        expect(frame.locator("#terms")).to_contain_text(
            "7 days after your last visit, or sooner if the Space"
        )
        say(frame, "Mara, I am from Zanzibar.")
        expect(last_line(frame)).to_contain_text("Good evening.")

        asked = []
        tab.route("**/visitor/key", lambda route: asked.append(route), times=1)
        frame.get_by_text("Use your own key").click()
        frame.get_by_label("Provider's model").fill("mock")
        frame.get_by_label("API key").fill("sk-visitor")
        frame.get_by_role("button", name="Use this key").hover()
        tab.mouse.down()  # a slow server says whose model is in use in the middle of the click
        until(tab, lambda: asked)[0].continue_()
        expect(frame.locator("#terms output")).to_contain_text("the host's model")
        tab.mouse.up()
        expect(frame.locator("#terms output")).to_contain_text("mine:mock")
        say(frame, "/turn Osric")
        expect(last_line(frame)).to_contain_text("On your own key.")
        assert {seen.headers["authorization"] for seen in provider.seen} == {"Bearer sk-visitor"}

        with tab.expect_download() as download:
            frame.get_by_role("link", name="Download your chats").click()
        with zipfile.ZipFile(download.value.path()) as bundle:
            assert any(b"Zanzibar" in bundle.read(name) for name in bundle.namelist())
        listening = [c.laddr for c in psutil.Process(app.pid).net_connections() if c.status == "LISTEN"]
        assert listening == [("127.0.0.1", port)]

        with closing(chromium.new_page()) as stranger:
            expect(last_line(enter(stranger, url))).to_contain_text("the cat")
    with web_app(space, cwd=space[1].parent) as (url, _):
        frame = enter(tab, url)
        expect(last_line(frame)).to_contain_text("On your own key.")
        frame.get_by_text("Use your own key").click()
        expect(frame.locator("#terms output")).to_contain_text("the host's model")
    provider.shutdown()
    provider.server_close()
