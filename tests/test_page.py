"""The page in a real browser, and the HTTP API."""
# ruff: noqa: F811  (fixtures)

import time

import httpx
import psutil
from gradio_client import Client
from playwright.sync_api import expect

from tests.browsing import (  # noqa: F401
    LAGGING,
    chromium,
    click,
    last_line,
    member,
    page,
    press,
    say,
    tab,
    until,
)
from tests.programs import web_app
from tests.server import Reply


def test_a_chat_streams_is_only_text_and_outlives_a_restart(tab, server):
    asked = []
    tab.on("request", lambda request: asked.append(request.url))
    hostile = f"*nods* <img src='{server.url}/a'> ![b]({server.url}/b) <script>document.title='x'</script>"
    server.answer = lambda seen: hostile if seen.node == "emotional" else "A thought."
    server.replies = [Reply(["Evening", " to you. "], hang=True), hostile]
    with web_app() as (url, _):
        tab.goto(url)
        expect(tab.locator(".member")).to_have_count(3)
        say(tab, "Wren, hello")
        expect(tab.locator(".writing .text")).to_have_text("Evening to you.")
        assert tab.locator("#say textarea").input_value() == ""
        press(tab, "Retry")
        expect(last_line(tab)).to_contain_text("<script>")
        expect(last_line(tab).locator("em")).to_have_text("nods")
        expect(last_line(tab).locator(".portrait")).to_be_visible()
        expect(tab.locator(".thoughts")).to_have_count(0)
        tab.get_by_label("Show thoughts").check()
        tab.locator(".thoughts summary").click()
        expect(tab.locator(".thoughts")).to_contain_text("<img src=")
        assert (
            all(address.startswith((url, "data:", "blob:")) for address in asked)
            and tab.title() == "Greenroom"
        )
        tab.goto("about:blank")  # a tab that has lost the app reloads by itself, in a race with `goto`
    with web_app() as (url, _):
        tab.goto(url)
        expect(last_line(tab)).to_contain_text("<script>")


def test_stop_and_a_closed_tab_cancel_the_request_and_the_run(page, server):
    server.replies = [
        Reply(["Half a"], hang=True),
        Reply(status=500, error="on fire"),
        Reply(["Then"], hang=True),
    ]
    press(page, "Round")
    expect(page.locator(".writing")).to_contain_text("Half a")
    press(page, "Stop")
    expect(last_line(page)).to_contain_text("Incomplete")
    assert [seen.dropped.wait(5) for seen in server.of("finalize")] == [True]
    press(page, "Next")
    expect(page.get_by_role("alert")).to_contain_text("on fire")
    press(page, "Auto")
    expect(page.locator(".writing")).to_contain_text("Then")
    page.close()
    assert server.of("finalize")[-1].dropped.wait(20)
    time.sleep(0.5)
    assert len(server.of("finalize")) == 3


def test_a_panel_that_arrives_after_a_newer_one_does_not_stay(page, server):
    page.context.add_init_script(LAGGING)
    page.reload()
    server.replies = [Reply(["So"], hang=True)]  # keeps one connection open for all the runs
    click(member(page, "Mara"), "Speak")
    expect(page.locator("#live")).to_contain_text("So")
    say(page, "/mute Osric")
    page.wait_for_function("() => 'release' in window")
    say(page, "/mute Wren")
    expect(member(page, "Wren")).to_contain_text("muted")
    page.evaluate("release()")
    page.wait_for_timeout(1000)  # for the old panel to be drawn
    expect(member(page, "Wren")).to_contain_text("muted", timeout=10_000)


def test_the_cast_controls_apply_from_the_next_reply(page, server):
    page.get_by_role("checkbox", name="Osric").uncheck()
    expect(member(page, "Osric")).to_contain_text("muted")
    mara = member(page, "Mara")
    mara.get_by_text("Model, weights and voice").click()
    mara.get_by_role("slider", name="Emotional").fill("0")
    expect(mara).to_contain_text("Rational 100")
    mara.get_by_role("combobox", name="Model").select_option("ollama:other")
    expect(mara.locator("option[selected]")).to_have_text("ollama:other")
    click(member(page, "Wren"), "Leave")
    expect(page.locator(".away")).to_have_count(1)
    press(page, "Round")
    expect(last_line(page)).to_contain_text("heard by Osric")
    assert {(seen.speaker, seen.body["model"]) for seen in server.seen} == {("Mara", "other")}
    assert len(server.seen) == 3 and not server.of("emotional")

    say(page, "/unmute Osric")
    expect(page.get_by_role("checkbox", name="Osric")).to_be_checked()
    page.get_by_text("Add to the cast").click()
    page.get_by_label("A model, with no persona").select_option("openai:mock")
    click(page, "Add a model")
    expect(page.locator(".member").last).to_contain_text("mock")


def test_takes_whispers_minds_and_saved_chats(page, server):
    server.answer = lambda seen: {"emotional": "Mood: wary", "draft": "A bed, please."}.get(seen.node, "Hm.")
    server.replies = ["First.", "Second."]
    click(member(page, "Osric"), "Whisper")
    page.keyboard.type("My name is Jo.\n")
    expect(last_line(page)).to_contain_text("First.")
    expect(last_line(page)).to_contain_text("whispers to Traveller")
    click(last_line(page), "Retry")
    expect(last_line(page)).to_contain_text("2/2")
    click(last_line(page), "Previous take")
    expect(last_line(page)).to_contain_text("First.")
    click(last_line(page), "Edit")
    page.keyboard.type(" Edited.\n")
    expect(last_line(page).locator(".text")).to_have_text("First. Edited.")
    click(last_line(page), "Inspect")
    expect(page.locator(".inspect")).to_contain_text("response-1")
    click(member(page, "Osric"), "Mind")
    expect(page.locator(".mind svg circle")).to_have_count(1)
    click(page.locator(".note", has_text="My name is Jo."), "Forget")
    expect(page.locator(".note span")).to_have_text(["Hm."])
    press(page, "Draft")
    expect(page.locator("#say textarea")).to_have_value("A bed, please.")

    say(page, "/new flat-4b")
    expect(last_line(page).locator(".text p")).to_have_count(2)
    page.get_by_placeholder("Search chats").fill("edited")
    expect(page.locator(".saved")).to_have_count(1)
    page.locator(".saved button").first.click()
    expect(last_line(page)).to_contain_text("Edited.")
    page.on("dialog", lambda dialog: dialog.accept())
    page.locator(".saved").hover()
    click(page, "Delete The Salt Lantern")
    expect(last_line(page)).to_contain_text("goose")


def test_the_http_api_streams_and_the_app_answers_only_this_machines_own_page(server):
    server.replies = [Reply(["One ", "two."], delay=0.4)]
    with web_app() as (url, app):
        client = Client(url, analytics_enabled=False, verbose=False)
        chat = client.predict("/new flat-4b", "", api_name="/send")["chat"]
        events = list(client.submit("Dex, hello", chat, api_name="/send"))
        assert [e["text"] for e in events if e["event"] == "token"] == ["One", " two."]
        assert events[-1] == {"event": "ready", "chat": chat}
        client.close()

        assert {c.laddr.ip for c in psutil.Process(app.pid).net_connections()} == {"127.0.0.1"}
        assert httpx.get(f"{url}config").json()["analytics_enabled"] is False
        assert httpx.get(url, headers={"Host": "elsewhere.example"}).status_code == 403
        assert (
            httpx.post(
                f"{url}gradio_api/queue/join", headers={"Origin": "http://elsewhere.example"}
            ).status_code
            == 403
        )
        assert httpx.post(f"{url}gradio_api/upload").status_code == 403


def test_a_question_is_thought_about_without_waiting_for_a_pause(tab, server, home):
    (home / "settings.toml").unlink()
    with web_app() as (url, _):
        tab.goto(url)
        until(tab, lambda: server.of("finalize"))  # the prompt has been read ahead
        tab.locator("#say textarea").press_sequentially("Wren, who is there? Come", delay=30)
        tab.locator("#say textarea").clear()
        assert until(tab, lambda: any("who is there?" in seen.prompt for seen in server.seen))
