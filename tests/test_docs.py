import re

import pytest

from graph.commands import COMMANDS
from settings.library import Library
from settings.servers import load_settings
from tests.programs import ROOT


def blocks(page, language):
    return re.findall(
        rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL
    )


def test_the_manual_lists_each_command_as_help_does():
    manual = (ROOT / "docs" / "playing.md").read_text(encoding="utf-8")
    assert [c.usage for c in COMMANDS.values() if f"| `{c.usage}` | {c.summary} |" not in manual] == []


def test_the_example_scene_and_settings_load(home):
    (home / "scene.toml").write_text(blocks("scenes.md", "toml")[0])
    (home / "settings.toml").write_text(blocks("models.md", "toml")[0])
    assert (
        Library(home).scene(home / "scene.toml").names == ["Mara", "Osric"]
        and "lab" in load_settings().servers
    )


@pytest.mark.parametrize(
    "code", [code for code in blocks("python.md", "python") if "import greenroom" in code]
)
def test_the_python_examples_run(server, capsys, code):
    exec(code, {})
    assert "Finalize number" in capsys.readouterr().out
