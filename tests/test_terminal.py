import subprocess
import sys

import pytest

from tests.programs import GREENROOM, ROOT, json_chat, run
from tests.server import Reply


def test_json_events_and_resuming(server, tmp_path):
    scene = tmp_path / "scene.toml"
    scene.write_text('order = "list"\n[[cast]]\nname = "Zoë"', encoding="utf-8")
    server.replies = [Reply(["Zoë: Hel", "lo 🙂"])]
    events = json_chat(scene, lines=["Hi", "", "/nope", "/next"])
    kinds = [e["event"] for e in events if e["event"] not in ("started", "status")]
    assert kinds == [
        "ready",
        "message",
        "token",
        "message",
        "ready",
        "ready",
        "error",
        "ready",
        "next",
        "ready",
    ]
    assert [(e["speaker"], e["text"]) for e in events if e["event"] == "token"] == [("Zoë", "Hello 🙂")]
    again = json_chat("--resume", events[0]["chat"], lines=["/history", "/new flat-4b"])
    assert again[1:3] == [e for e in events if e["event"] == "message"]
    assert again[0]["chat"] == events[0]["chat"] != again[-1]["chat"]


def test_plain_output_reads_as_a_script_and_model_text_cannot_drive_the_terminal(server):
    server.replies = ["[red]Boo\x1b[2J!"]
    output = run("chat", lines=["/turn Wren", "/inspect", "/mind Wren"]).stdout
    assert "The Salt Lantern" in output and "Wren  #3\n  [red]Boo[2J!" in output and "response-1" in output


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_at_a_terminal_ctrl_c_stops_the_reply_and_ctrl_d_quits(server):
    import pexpect

    server.replies = [Reply(["Half a thought"], hang=True)]
    terminal = pexpect.spawn(
        GREENROOM[0], [*GREENROOM[1:], "chat"], encoding="utf-8", timeout=60, use_poll=True
    )
    terminal.expect(">")
    terminal.send("/turn Wren\r")
    terminal.expect("thought")
    terminal.sendintr()
    terminal.expect("Incomplete")
    terminal.expect(">")
    terminal.sendeof()
    terminal.expect("greenroom chat --resume")
    assert server.of("finalize")[0].dropped.wait(5) and terminal.wait() == 0


@pytest.mark.parametrize("arguments", [["no-such-scene"], ["--resume", "nothing"], ["missing.toml"]])
def test_a_bad_start_is_one_line_and_no_traceback(arguments):
    done = run("chat", *arguments)
    assert done.returncode == 1 and len(done.stderr.splitlines()) == 1 and arguments[-1] in done.stderr


def test_doctor_names_the_model_or_the_fix(server, monkeypatch):
    done = run("doctor")
    assert done.returncode == 0 and f"openai:mock at {server.url}" in done.stdout
    monkeypatch.setenv("GREENROOM_MODEL", "llama3.2")
    done = run("doctor")
    assert done.returncode == 1 and "ollama pull llama3.2" in done.stdout


def test_a_wheel_runs_the_main_job_outside_the_checkout(server, tmp_path):
    subprocess.run(["uv", "build", "-q", "--wheel", "-o", tmp_path, ROOT], check=True)
    [wheel] = tmp_path.glob("*.whl")
    events = json_chat(
        lines=["Wren, hello"],
        program=["uv", "tool", "run", "-q", "--python", sys.executable, "--from", wheel, "greenroom"],
        cwd=tmp_path,
    )
    assert [e["speaker"] for e in events if e["event"] == "message"][:2] == ["Traveller", "Wren"]
