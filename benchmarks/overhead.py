"""Greenroom's own time and memory, through each interface, against a stand-in server that answers at once."""

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from statistics import median

import psutil

import greenroom
from benchmarks.common import scratch_home, table
from benchmarks.workload import PLAYER, PREMISE, Writer
from graph.studio import Studio
from settings.home import home
from settings.library import Library
from tests.programs import GREENROOM, browser, process, run, web_app
from tests.server import ModelServer, Reply

SIZES = (100, 1_000, 10_000)
WRITER = Writer("the player")
ENTER_SECONDS = 0.25  # from the last letter of a line to Enter


# Each is new, since the encoders remember their last results.
def statement():
    return f"Mara, {WRITER.text(15)}"


def question():
    return f"Mara, {WRITER.question()}"


CUES = {"first word": statement, "first word after a question": question}
UNANSWERED = f"/as {PLAYER}: Hello there."
BARE_GRADIO = """
import gradio
app = gradio.ChatInterface(lambda message, history: message)
print("It is at", app.launch(quiet=True, prevent_thread_lock=True)[1], flush=True)
app.block_thread()
"""


def serve_model(pipe):
    """In a process of its own, so that its work is not counted as ours."""
    server, writer = ModelServer(), Writer("replies")

    def answer(seen):
        server.seen.clear()
        if f"last line:\n{PLAYER}: Hang on." in seen.prompt and seen.node == "finalize":
            pipe.send("hanging")
            server.hanging = seen
            return Reply(["Well"], hang=True)
        return Reply([f"{word} " for word in writer.text(36 if seen.node == "finalize" else 15).split()])

    server.answer = answer
    pipe.send(server.url)
    with suppress(EOFError):  # the benchmark is over
        while pipe.recv():
            server.hanging.dropped.wait(10)
            pipe.send(time.time())


def milliseconds(action, times=15, clock=time.perf_counter, before=lambda: None):
    spans = []
    for _ in range(times):
        before()
        time.sleep(0.15)  # background work from the last action is not this one's
        started = clock()
        action()
        spans.append(clock() - started)
    return round(1000 * median(spans))


def long_chat(lines):
    writer = Writer(lines)
    scene = Library(home()).build_scene(
        {"cast": writer.cast(6), "premise": PREMISE, "player": {"name": PLAYER}}
    )
    chat = Studio.own().archive.create(scene)
    for speaker, text in writer.history(lines, 6):
        chat.transcript.add(chat.next_line(speaker, "player" if speaker == PLAYER else "character", text))
    return chat.id


def in_python(chat_id):
    row = {"Python: open": milliseconds(lambda: Studio.own().archive.open(chat_id), 3)}
    chat = greenroom.Chat(resume=chat_id)
    chat.send("/recall Mara: the key")  # builds the index
    middle = chat.history[len(chat.history) // 2].id
    commands = {
        "line": lambda: UNANSWERED,
        "/recall": lambda: f"/recall Mara: {WRITER.question()}",
        "/next": lambda: "/next",
        "search": lambda: "/chats no such text",
    }
    row |= {
        f"Python: {name}": milliseconds(lambda c=command: chat.send(c()))
        for name, command in commands.items()
    }
    row["Python: /branch, then /redo"] = milliseconds(
        lambda: [chat.send(f"/branch #{middle}"), chat.send("/redo")]
    )
    row["Python: /edit half-way up"] = milliseconds(lambda: chat.send(f"/edit #{middle} No."), 1)
    chat.send(f"/take #{middle}")

    for name, cue in CUES.items():
        row[f"Python: {name}"] = milliseconds(
            lambda cue=cue: next(e for e in chat.stream(cue()) if e.event == "token")
        )
    return row


def reply_cpu(chat_ids):
    """A row for each mind. The chats answer in turn, so that a slow spell of the machine falls on all."""
    chats = [greenroom.Chat(resume=chat_id) for chat_id in chat_ids]
    # The thread that runs the chat does everything but recall, which has a thread of its own.
    thread = next(thread for thread in threading.enumerate() if thread.name == "greenroom")
    clock = partial(time.clock_gettime, time.pthread_getcpuclockid(thread.ident))
    for mind in ("quick", "full"):
        for chat in chats:
            chat.send(f"/set mind = {mind}")
            chat.send(UNANSWERED)  # the page's last line has the stand-in hang
        replies = [partial(chat.send, "/turn Mara") for chat in chats]
        rounds = [[milliseconds(reply, 1, clock) for reply in replies] for _ in range(15)]
        yield [f"Python: CPU for a {mind} reply, recall aside", *map(median, zip(*rounds, strict=True))]


def in_terminal(chat_id):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with process([*GREENROOM, "chat", "--json", "--resume", chat_id], **pipes) as app:

        def until(kind):
            next(row for row in app.stdout if json.loads(row)["event"] == kind)

        def first_word(line):
            print(line, file=app.stdin, flush=True)
            until("token")

        return {
            f"Terminal: {name}": milliseconds(
                lambda cue=cue: first_word(cue()), before=lambda: until("ready")
            )
            for name, cue in CUES.items()
        }


def on_page(chat_id, chromium, model):
    with web_app() as (url, app), chromium.new_page() as page:

        def open_chat():
            page.goto(f"{url}?chat={chat_id}")
            page.wait_for_selector(".line")

        row = {"Page: first opening": milliseconds(open_chat, 1)}
        row["Page: a reload at once"] = milliseconds(open_chat, 1)  # it waits for the late imports
        row["Page: a later reload"] = milliseconds(open_chat, 3, before=lambda: time.sleep(1))

        def timed(text, shown, hesitation=0):
            """From Enter to the change, on the browser's clock."""
            time.sleep(1)
            page.locator("#say textarea").fill(text)
            page.evaluate(WATCH, shown)
            time.sleep(hesitation)
            page.keyboard.press("Enter")
            return round(page.evaluate("window.watched"))

        for name, cue in CUES.items():
            row[f"Page: {name}"] = median(timed(cue(), REPLY) for _ in range(15))
        row["Page: the same, typed"] = median(timed(question(), REPLY, ENTER_SECONDS) for _ in range(15))
        row["Page: line"] = median(timed(UNANSWERED, LINE) for _ in range(9))
        timed("Hang on.", REPLY)
        model.recv()
        model.send("tell me when it is dropped")
        clicked = page.locator("[data-send='/stop']").evaluate("(stop) => (stop.click(), Date.now())")
        row["Page: Stop reaches the server"] = round(1000 * model.recv() - clicked)
        row["Page: memory, MB"] = psutil.Process(app.pid).memory_info().rss // 10**6
        return row


LINE, REPLY = ".line.player .text", ".line.character .text p"
WATCH = """(selector) => {
  const last = () => [...document.querySelectorAll(selector)].at(-1)?.closest('.line');
  const mark = () => last()?.id, before = mark();
  let started;
  document.addEventListener('keydown', () => { started ??= performance.now(); }, true);
  window.watched = new Promise((done) => new MutationObserver(() => {
    if (started && mark() !== before) done(performance.now() - started);
  }).observe(document.querySelector('#chat'), { childList: true, subtree: true, characterData: true }));
}"""


def starting(chromium):
    def usable(command, selector):
        with web_app(command) as (url, app), chromium.new_page() as page:
            page.goto(url)
            page.wait_for_selector(selector)
            app.kill()

    apps = {
        "The page, until usable": (GREENROOM, ".line"),
        "A bare Gradio app, until usable": ([sys.executable, "-c", BARE_GRADIO], "textarea"),
    }
    # In turn, so that a slow spell of the machine falls on both.
    rounds = [[milliseconds(partial(usable, *app), 1) for app in apps.values()] for _ in range(7)]
    medians = map(median, zip(*rounds, strict=True))
    return {
        "greenroom --help": milliseconds(lambda: run("--help"), 5),
        **dict(zip(apps, medians, strict=True)),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lines", type=int, nargs="*", default=SIZES, help="the lengths of chat to time")
    sizes = parser.parse_args().lines
    scratch_home()
    model, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=serve_model, args=(theirs,), daemon=True).start()
    os.environ.update(GREENROOM_MODEL="paid:mock", GREENROOM_CONTEXT="8192", GRADIO_ANALYTICS_ENABLED="False")
    (home() / "settings.toml").write_text(f'[servers.paid]\nurl = "{model.recv()}/v1"\nthink_ahead = false')
    with browser() as chromium:
        table(["Start", "ms"], starting(chromium).items())
        chats = [long_chat(lines) for lines in sizes]
        columns = [in_python(chat) | in_terminal(chat) | on_page(chat, chromium, model) for chat in chats]
    print()
    rows = [[key, *(column[key] for column in columns)] for key in columns[0]]
    table(["ms", *(f"{lines:,} lines" for lines in sizes)], [*rows, *reply_cpu(chats)])


if __name__ == "__main__":
    main()
