"""Fixtures and moves for the tests that use the page."""

import pytest
from playwright.sync_api import expect

from tests.programs import CHROMIUM, browser, web_app

expect.set_options(timeout=30_000)

# Holds back the first run that draws a muted character, until `release()`.
LAGGING = """{
  const realFetch = fetch, held = [];
  let late, rest = "";
  window.fetch = async (...request) => {
    const response = await realFetch(...request);
    if (!response.url.includes("queue/data")) return response;
    const lag = new TransformStream({ transform(text, out) {
      const rows = (rest + text).split("\\n\\n");
      rest = rows.pop();
      for (const row of rows) {
        const run = JSON.parse(row.slice(5)).event_id, pass = () => out.enqueue(`${row}\\n\\n`);
        if (!window.release && row.includes(">muted<")) {
          late = run;
          window.release = () => ((late = undefined), held.forEach((pass) => pass()));
        }
        late && run === late ? held.push(pass) : pass();
      }
    } });
    const text = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(lag);
    return new Response(text.pipeThrough(new TextEncoderStream()), response);
  };
}"""


@pytest.fixture(scope="module")
def chromium():
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with browser() as chromium:
        yield chromium


@pytest.fixture
def tab(chromium):
    errors = []
    with chromium.new_context(viewport={"width": 1400, "height": 1000}) as context:
        tab = context.new_page()
        tab.on("pageerror", lambda error: "Failed to fetch" in error.message or errors.append(error.stack))
        yield tab
    assert not errors


@pytest.fixture
def page(tab, server):
    with web_app() as (url, _):
        tab.goto(url)
        expect(tab.locator(".line", has_text="That'll be the cat")).to_be_visible()
        yield tab


def say(page, text):
    page.locator("#say textarea").fill(text)
    page.keyboard.press("Enter")


def click(within, name):
    within.get_by_role("button", name=name, exact=True).last.click()


def press(page, name):
    """One of the buttons under the text box."""
    click(page.locator("#controls"), name)


def member(page, name):
    return page.get_by_role("region", name=name, exact=True)


def last_line(page):
    return page.locator(".line:not(.writing)").last


def until(page, check):
    """Waits for something outside the browser, while the browser goes on."""
    for _ in range(3000):
        if result := check():
            return result
        page.wait_for_timeout(10)
    raise AssertionError("it never happened")
