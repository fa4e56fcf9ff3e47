"""The `greenroom` command. Each branch imports only what it needs, since the libraries take seconds."""

import argparse
import gc
import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from settings.errors import GreenroomError


def main() -> None:
    options = _parser().parse_args()
    try:
        if options.command == "chat":
            with _loading():
                from greenroom.terminal import chat

            chat(options.scene, options.resume, afresh=options.afresh, as_json=options.json)
        elif options.command == "import":
            _import(options.files, options.json)
        elif options.command == "export":
            _export(options)
        elif options.command == "doctor":
            from greenroom.doctor import doctor

            sys.exit(0 if doctor() else 1)
        else:
            os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"  # read at import, and by every Blocks
            with _loading():
                from greenroom.page.server import serve

            serve(
                options.port, address=options.host, public=options.public, open_browser=not options.no_browser
            )
    except GreenroomError as error:
        sys.exit(_printable(str(error)))
    except KeyboardInterrupt, BrokenPipeError:
        sys.exit(130)


@contextmanager
def _loading() -> Iterator[None]:
    """Imports leave little garbage, and looking for it takes a fifth of their time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _import(files: list[str], as_json: bool) -> None:
    from tqdm import tqdm

    from greenroom.transfer import import_files

    with tqdm(unit="file", delay=0.3, leave=False, disable=None) as bar:

        def progress(done: int, total: int, _: str) -> None:
            bar.total = total
            bar.update(done - bar.n)

        report = import_files(*files, progress=progress)
    print(json.dumps(report.to_json()) if as_json else "\n".join(map(_printable, report.rows())))


def _export(options: argparse.Namespace) -> None:
    from greenroom.transfer import export, save

    name, output = options.name, options.output
    if options.format == "wav" or (not options.format and output.lower().endswith(".wav")):
        from graph.studio import Studio
        from greenroom.speech.recording import record_file

        studio = Studio.own()
        record_file(studio, studio.archive.open(name), Path(output or f"{name}.wav"), options.private)
        return
    to = None if output == "-" else output
    file = export(name, to, kind=options.kind or "", format=options.format or "", private=options.private)
    if output == "-":
        sys.stdout.buffer.write(file.content)
    elif not output:
        save(file, Path(file.name), overwrite=False)
        print(_printable(file.name))
    if file.note:
        print(file.note, file=sys.stderr)


def _printable(text: str) -> str:
    """On one line, and unable to drive the terminal: it may quote a stranger's file."""
    encoding = sys.stdout.encoding
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", text).encode(encoding, "replace").decode(encoding)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="greenroom", description="A group chat with AI characters. With no command, starts the web app."
    )
    commands = parser.add_subparsers(dest="command")
    # An option of `serve` must not undo the same one given before it.
    serve = commands.add_parser("serve", help="start the web app", argument_default=argparse.SUPPRESS)
    for app in (parser, serve):
        app.add_argument("--port", type=int, metavar="N", help="by default, the first free port from 7860")
        app.add_argument(
            "--host",
            metavar="ADDRESS",
            help="listen here instead of 127.0.0.1; needs --public or GREENROOM_PASSWORD",
        )
        app.add_argument(
            "--public", action="store_true", help="serve strangers: each gets their own chats, within limits"
        )
        app.add_argument("--no-browser", action="store_true", help="do not open the page")
    chat = commands.add_parser("chat", help="chat in the terminal")
    start = chat.add_mutually_exclusive_group()
    start.add_argument(
        "scene",
        nargs="?",
        default="",
        metavar="SCENE",
        help="a scene's name or file, or characters: NAME+NAME",
    )
    start.add_argument("--resume", metavar="CHAT", help="go on with a saved chat")
    chat.add_argument("--afresh", action="store_true", help="with no memories of you from other chats")
    chat.add_argument("--json", action="store_true", help="write one JSON event a line, for programs")
    bring = commands.add_parser("import", help="bring in cards, lorebooks, chats or a SillyTavern folder")
    bring.add_argument("files", nargs="+", metavar="FILE", help="a file, a folder or a ZIP")
    bring.add_argument("--json", action="store_true", help="write one JSON object, for programs")
    export = commands.add_parser("export", help="write a character, a scene, lore or a chat as one file")
    export.add_argument(
        "kind", nargs="?", choices=("character", "scene", "lore", "chat"), help="needed if two share a name"
    )
    export.add_argument("name", metavar="NAME", help="its name in the library, or a chat's id")
    export.add_argument(
        "-o",
        "--output",
        default="",
        metavar="FILE",
        help="its ending chooses the format; - is standard output",
    )
    export.add_argument(
        "--format",
        choices=("png", "json", "charx", "zip", "md", "html", "jsonl", "provenance", "wav"),
        help="character: png, json, charx; scene: zip; lore: json; chat: the rest (jsonl is SillyTavern's)",
    )
    export.add_argument(
        "--private", action="store_true", help="a chat with its thoughts, whispers and secrets"
    )
    commands.add_parser("doctor", help="say which server and model would be used, and what is missing")
    return parser
