"""A new player's first evening, at a desk, on a phone and without a mouse. axe-core checks each step."""
# ruff: noqa: F811  (fixtures)

import base64
import io
import re
from contextlib import ExitStack

from PIL import Image
from playwright.sync_api import expect

from graph.studio import Studio
from greenroom.page.window import MOST
from story import tables
from tests.browsing import chromium, click, last_line, member, page, press, say, tab  # noqa: F401
from tests.programs import serious_violations, web_app
from tests.server import Reply

HEBREW = "שלום לכולם, מה קורה?"


def picture():
    Image.new("RGB", (96, 96), "teal").save(file := io.BytesIO(), "webp")
    return f"data:image/webp;base64,{base64.b64encode(file.getvalue()).decode()}"


def long_chat(count):
    studio = Studio.own()
    chat = studio.archive.create(studio.library.scene())
    shared = {"chat_id": chat.id, "speaker": "Mara", "kind": "character", "status": "complete", "created": 0}
    shared |= {"witnesses": "Mara\nOsric\nWren", "whisper": False}
    rows = [{**shared, "id": n + 1, "parent_id": n or None, "text": f"Line {n + 1}."} for n in range(count)]
    with studio.archive.database.begin() as connection:
        connection.execute(tables.lines.insert(), rows)
    chat.transcript.go_to(count)
    studio.archive.database.dispose()


def test_from_nothing_to_thirty_turns_and_back_after_a_restart(tab, server):
    with web_app() as (url, _):
        tab.goto(url)
        expect(tab.locator("[data-scene]")).to_have_count(3)
        assert serious_violations(tab) == {}
        tab.get_by_role("button", name="Launch review").click()
        expect(tab.get_by_role("heading", level=1)).to_have_text("Launch review")
        expect(tab.locator(".saved")).to_have_count(1)  # the chat that stood ready has made way
        expect(tab.locator("#scenes")).to_be_hidden()

        tab.get_by_text("Add to the cast").click()
        tab.get_by_label("Name", exact=True).fill("Ines")
        tab.get_by_label("Personality").fill("Counts everything.")
        click(tab, "Add a character")
        server.replies = ["Ines here."]
        member(tab, "Ines").locator(".face").click()
        expect(last_line(tab)).to_contain_text("Ines here.")

        server.replies = [f"Turn {number}." for number in range(1, 33)]
        say(tab, "/round 8")
        expect(last_line(tab)).to_contain_text("Turn 32.", timeout=120_000)
        expect(last_line(tab).locator(".text")).to_be_in_viewport()
        tab.get_by_label("Show thoughts").check()
        tab.locator(".thoughts summary").last.click()
        member(tab, "Ines").get_by_text("Model, weights and voice").click()
        click(member(tab, "Ines"), "Mind")
        expect(tab.locator(".mind")).to_be_visible()
        assert serious_violations(tab) == {}
        click(tab, "Light or dark")
        assert serious_violations(tab) == {}
        expect(tab.locator("details[open]")).to_have_count(3)  # none was closed by being drawn again

    say(tab, "Is anybody there?")  # the app has gone, and the line is not lost
    expect(tab.locator("#say textarea")).to_have_value("Is anybody there?")
    with ExitStack() as restarted:
        with tab.expect_event("load", timeout=60_000):  # by itself; a `goto` would race with it
            url, _ = restarted.enter_context(web_app())
        expect(last_line(tab)).to_contain_text("Turn 32.")
        expect(tab.locator("#say textarea")).to_have_value("Is anybody there?")

        tab.goto(url)
        expect(last_line(tab).locator(".text")).to_be_in_viewport()
        expect(last_line(tab)).to_contain_text("Turn 32.")
        expect(tab.locator("#scenes")).to_be_hidden()


def test_a_first_line_keeps_the_first_chat_and_the_keyboard_is_enough(page, server):
    box, offers, keys = page.locator("#say textarea"), page.locator("#completions li"), page.keyboard
    server.replies = [Reply(["Who wants"], hang=True), "Again.", "Psst."]
    expect(box).to_be_focused()
    keys.type("Hello @w")
    expect(offers).to_have_text(["Wren"])
    keys.press("Tab")
    keys.type("there\n")
    expect(page.locator(".line.player")).to_contain_text("Hello @Wren there")
    expect(member(page, "Wren")).to_contain_text("writing")
    keys.press("Escape")
    expect(last_line(page)).to_contain_text("Incomplete")

    keys.press("ArrowUp")
    keys.press("Tab")
    expect(page.locator(".line :focus")).to_have_text("Retry")
    keys.press("Enter")
    expect(last_line(page)).to_contain_text("Again.")

    keys.type("/wh")
    expect(offers).to_have_count(1)
    keys.press("Enter")
    expect(offers).to_have_count(3)
    assert serious_violations(page) == {}
    keys.press("ArrowDown")
    keys.press("Enter")
    expect(box).to_have_value("/whisper Osric: ")
    keys.type("Quietly.\n")
    expect(last_line(page)).to_contain_text("whispers to Traveller")

    page.get_by_role("button", name="New chat").press("Enter")
    expect(page.locator(".scene:focus")).to_have_count(1)
    keys.press("Tab")
    keys.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Flat 4B")
    expect(box).to_be_focused()
    expect(page.locator(".saved")).to_have_count(2)


def test_a_phone_in_the_dark_with_right_to_left_text(chromium, server):
    phone = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
    server.replies = [HEBREW + " " + "w" * 200]
    with web_app() as (url, _), chromium.new_context(**phone, color_scheme="dark") as context:
        page = context.new_page()
        page.goto(url)
        expect(page.locator("[data-scene]").first).to_be_in_viewport(ratio=1)
        expect(page.locator("body")).to_have_class(re.compile("dark"))
        say(page, f"/set Osric: portrait = {picture()}")
        expect(page.locator("#cast img")).to_be_attached()
        click(page, "Cast")
        assert serious_violations(page) == {}
        member(page, "Osric").locator(".face").tap()
        expect(page.locator("#cast")).to_be_hidden()
        expect(last_line(page)).to_contain_text(HEBREW)
        expect(last_line(page).locator("img")).to_have_css("width", "40px")
        page.locator("#say textarea").fill(HEBREW)
        for text in (last_line(page).locator(".text"), page.locator("#say textarea")):
            expect(text).to_have_css("direction", "rtl")
            expect(text).to_be_in_viewport(ratio=1)
        for button in page.locator("#controls .buttons button, #bar button").all():
            expect(button).to_be_in_viewport(ratio=1)
        assert serious_violations(page) == {}
        click(page, "Chats")
        click(page, "Rename The Salt Lantern")
        page.get_by_role("dialog").get_by_role("textbox").fill("Storm")
        click(page, "Save")
        expect(page.locator(".saved")).to_contain_text("Storm")


def test_ten_thousand_lines_scroll_and_a_reply_does_not_drag_the_reader_down(tab, server):
    def line(number):
        return tab.locator(f"#line-{number}")

    def scroll_to(number):
        line(number).evaluate("(line) => line.scrollIntoView()")

    long_chat(10_000)
    server.replies = [Reply(["A long ", "answer."], hang=True)]
    with web_app() as (url, _):
        tab.goto(url)
        expect(line(10_000).locator(".text")).to_be_in_viewport()
        say(tab, "/set mind = quick")
        expect(tab.locator("option[selected][value=quick]")).to_be_attached()
        press(tab, "Next")
        expect(tab.locator(".writing")).to_contain_text("A long answer.", timeout=90_000)
        scroll_to(9_984)
        expect(tab.locator("#latest")).to_be_visible()
        place = line(9_984).bounding_box()
        press(tab, "Stop")
        expect(last_line(tab)).to_contain_text("Incomplete")
        assert line(9_984).bounding_box() == place

        for first in (9_971, 9_911, 9_851):  # earlier lines come by themselves, and move nothing
            scroll_to(first)
            expect(line(first - 60)).to_be_attached()
            expect(line(first)).to_be_in_viewport()
        assert tab.locator(".line[id]").count() <= MOST
        tab.get_by_role("button", name="Go to the start").dispatch_event("click")
        expect(line(1)).to_be_in_viewport()
        scroll_to(MOST)
        expect(line(MOST + 60)).to_be_attached()
        expect(line(MOST)).to_be_in_viewport()
        click(tab, "Latest")
        expect(tab.locator(".line.incomplete .text")).to_be_in_viewport()
