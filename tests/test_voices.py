"""The page reading aloud, with the browser's voices and through a speech server."""
# ruff: noqa: F811  (fixtures)

import wave

import httpx
from playwright.sync_api import expect

from tests.browsing import chromium, click, last_line, member, press, say, tab, until  # noqa: F401
from tests.programs import web_app
from tests.server import Reply
from tests.speech_server import speech  # noqa: F401

# Headless Chromium has no voices. This one says a sentence until the test ends it.
SYNTHESISER = """
window.spoken = [];
window.SpeechSynthesisUtterance = class { constructor(text) { this.text = text; } };
const names = ["Cloud", "Zira", "David", "Hazel"];
const voices = names.map((name) => ({ name, lang: "en-GB", localService: name !== "Cloud" }));
Object.defineProperty(window, "speechSynthesis", { value: {
  now: null,
  getVoices: () => voices,
  addEventListener() {},
  speak(utterance) {
    spoken.push(this.now ? "overlap" : `${utterance.voice.name}: ${utterance.text}`);
    this.now = utterance;
  },
  end(error) {
    const [utterance] = [this.now, (this.now = null)];
    error ? utterance?.onerror({ error }) : utterance.onend();
  },
  cancel() { this.end("interrupted"); },
}});
"""


def test_the_browser_reads_aloud_and_sets_the_pace(tab, server):
    def saying(sentence):
        tab.wait_for_function("(text) => speechSynthesis.now?.text === text", arg=sentence)

    def finish(sentence):
        saying(sentence)
        tab.evaluate("speechSynthesis.end()")

    server.replies = [Reply(["*nods* One. 🙂 Two", " and"], hang=True), "Three. Four.", "Five.", "Unseen."]
    tab.add_init_script(SYNTHESISER)
    with web_app() as (url, _):
        tab.goto(url)
        expect(last_line(tab)).to_contain_text("That'll be the cat")
        say(tab, "/set order = list")
        expect(tab.locator("option[selected][value=list]")).to_be_attached()
        tab.get_by_role("switch", name="Read aloud").check()
        saying("That'll be the cat.")
        expect(member(tab, "Mara")).to_contain_text("speaking")
        # In the same breath as the click, before the server can have answered.
        assert tab.locator("[data-send='/stop']").evaluate("(stop) => (stop.click(), !speechSynthesis.now)")
        tab.reload()  # the switch is remembered
        expect(tab.get_by_role("switch")).to_be_checked()
        member(tab, "Mara").get_by_text("Model, weights and voice").click()
        member(tab, "Mara").get_by_label("Voice", exact=True).select_option("Hazel")
        finish("I am Mara, and this is how I sound.")

        click(member(tab, "Mara"), "Speak")
        finish("One.")  # while the rest is still being written
        press(tab, "Stop")
        expect(last_line(tab)).to_contain_text("Incomplete")

        press(tab, "Auto")
        finish("Three.")
        saying("Four.")
        until(tab, lambda: len(server.of("finalize")) == 3)
        expect(tab.locator("#controls [role=status]")).to_have_text("Wren is next…")
        expect(tab.locator(".line").last).to_contain_text("Four.")
        finish("Four.")
        saying("Five.")
        expect(last_line(tab)).to_contain_text("Five.")
        until(tab, lambda: len(server.of("finalize")) == 4)
        tab.keyboard.press("Escape")
        expect(tab.locator("#controls [role=status]")).to_be_empty()
        expect(tab.locator(".line").last).to_contain_text("Five.")
        assert tab.evaluate("spoken")[1:] == ["Hazel: One.", "David: Three.", "David: Four.", "Zira: Five."]

        server.replies = ["Six. Seven.", "Eight.", "Nine."]
        press(tab, "Round")
        saying("Six.")
        tab.evaluate("speechSynthesis.end('synthesis-failed')")
        expect(last_line(tab)).to_contain_text("Nine.")
        expect(tab.locator(".notice")).to_have_count(1)
        expect(tab.locator(".notice")).to_contain_text("could not speak (synthesis-failed)")
        expect(tab.get_by_role("switch")).not_to_be_checked()


def test_a_speech_server_works_ahead_and_records_the_chat(tab, server, speech):
    server.replies = ["First.", "Second."]
    with web_app() as (url, _):
        tab.goto(url)
        expect(last_line(tab)).to_contain_text("That'll be the cat")
        say(tab, "/set order = list")
        expect(tab.locator("option[selected][value=list]")).to_be_attached()
        tab.get_by_role("switch").check()
        until(tab, lambda: speech.said and speech.said[-1][1].endswith("did you?"))
        expect(tab.locator("#controls [role=status]")).to_be_empty()
        speech.seconds_a_word = 60
        say(tab, "/auto 2")
        until(tab, lambda: speech.said[-2:] == [("am_two", "First."), ("af_three", "Second.")])
        expect(member(tab, "Osric")).to_contain_text("speaking")
        press(tab, "Stop")
        expect(tab.locator("#controls [role=status]")).to_be_empty()
        expect(last_line(tab)).to_contain_text("First.")

        speech.seconds_a_word = 0.02
        speech.open.clear()
        tab.get_by_text("Voices", exact=True).click()
        click(tab, "Record the chat as audio")
        expect(tab.get_by_role("progressbar")).to_be_visible()
        speech.open.set()
        with tab.expect_download() as download:
            tab.get_by_role("link", name="Download it").click()
        assert download.value.suggested_filename == "The Salt Lantern.wav"
        with wave.open(str(download.value.path())) as sound:
            assert sound.getnframes() > sound.getframerate()
        assert httpx.get(f"{url}files/recording/guess").status_code == 404
        assert httpx.get(f"{url}files/speech/guess/1").status_code == 404

        speech.status = 500
        press(tab, "Round")
        expect(tab.locator(".line:not(.writing)")).to_have_count(6)
        expect(tab.locator(".notice")).to_have_count(1)
        expect(tab.locator(".notice")).to_contain_text("tts:small answered with error 500")
        assert speech.keys == {"Bearer sesame"} and "sesame" not in tab.content()
