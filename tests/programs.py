"""Runs Greenroom, Ollama and Chromium as their users do. The benchmarks use these too."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parent.parent
GREENROOM = [sys.executable, "-m", "greenroom"]
FADED = "() => !document.getAnimations().some((one) => one instanceof CSSTransition)"
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


def run(*arguments, lines=(), program=GREENROOM, **options):
    text = "".join(f"{line}\n" for line in lines)
    return subprocess.run(
        [*program, *arguments], input=text, capture_output=True, encoding="utf-8", timeout=300, **options
    )


def json_chat(*arguments, lines=(), **options):
    done = run("chat", "--json", *arguments, lines=lines, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return [json.loads(row) for row in done.stdout.splitlines()]


@contextmanager
def process(command, **options):
    with subprocess.Popen(command, text=True, **options) as child:
        try:
            yield child
        finally:
            child.terminate()


@contextmanager
def web_app(command=(sys.executable, ROOT / "app.py"), **options):
    """Yields the page's address and the process."""
    with process(command, stdout=subprocess.PIPE, env=os.environ | {"BROWSER": "true"}, **options) as app:
        yield next(row for row in app.stdout if "http://" in row).split()[3], app


def serious_violations(page):
    """What axe-core finds, by rule."""
    from axe_playwright_python.sync_playwright import Axe

    # A colour that is half-way through a fade has too little contrast.
    with suppress(PlaywrightTimeout):  # one that lasts this long is not the theme's
        page.wait_for_function(FADED, timeout=3000)
    return {
        found["id"]: [(node["html"][:200], node["failureSummary"]) for node in found["nodes"]]
        for found in Axe().run(page).response["violations"]
        if found["impact"] in ("serious", "critical")
    }


@contextmanager
def browser():
    flags = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
