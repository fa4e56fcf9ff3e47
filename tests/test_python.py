import asyncio
import runpy
import subprocess
import sys

import nbclient
import nbformat
import pytest

import greenroom
from tests.conftest import CAST
from tests.programs import ROOT
from tests.server import Reply


def test_the_example_script_is_five_lines_and_debates_for_ten_turns(server, capsys):
    script = ROOT / "examples" / "debate.py"
    runpy.run_path(str(script))
    assert [row[:3] for row in capsys.readouterr().out.split("\n\n")] == ["Pro", "Con"] * 5
    assert len(script.read_text().splitlines()) <= 5


def test_the_example_notebook_shows_a_chat_whose_text_stays_text(server):
    server.replies = ["<img src=x> ![a](http://127.0.0.1:9/a.png)\n\n- one\n\n```\n<b>\n```"]
    notebook = nbformat.read(ROOT / "examples" / "debate.ipynb", 4)
    nbclient.NotebookClient(notebook, timeout=120).execute()
    html = notebook.cells[-1].outputs[-1].data["text/html"]
    assert html.count('class="who"') == 10 and "<img" not in html
    assert "<li>one</li>" in html and "<code>&lt;b&gt;" in html


def test_async_and_plain_calls_work_inside_a_running_loop(server):
    async def play():
        chat = greenroom.AsyncChat(cast=CAST, mind="quick")
        server.replies = [Reply(["One ", "two ", "three."], delay=0.2)]
        tokens = [
            event.text async for event in chat.stream("/turn Mara") if isinstance(event, greenroom.Token)
        ]
        await chat.send("/turn Osric")
        return tokens, greenroom.Chat(resume=chat.id).send("/history")

    tokens, history = asyncio.run(play())
    assert len(tokens) > 1 and "".join(tokens) == history[0].text == "One two three." and len(history) == 2


def test_leaving_a_stream_stops_the_run(start, server):
    server.replies = [Reply(["So"], hang=True)]
    chat = start()
    for event in chat.stream("/round"):
        if event.event == "token":
            break
    assert server.seen[0].dropped.wait(5) and [line.status for line in chat.history] == ["incomplete"]


def test_mistakes_raise_and_keys_override_a_scene(start, server):
    with pytest.raises(greenroom.GreenroomError, match="1 to 12"):
        greenroom.Chat(cast=[])
    with pytest.raises(greenroom.GreenroomError, match="Did you mean Mara"):
        start().send("/turn Mra")
    greenroom.Chat("flat-4b", mind="quick").send("/turn Dex")
    assert [seen.speaker for seen in server.seen] == ["Dex"]


def test_a_chat_can_be_shown_before_langgraph_is_imported():
    code = "import sys, greenroom.page.server, greenroom.terminal; assert 'langgraph' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ROOT)
