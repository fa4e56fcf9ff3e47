"""The `greenroom` command. Each branch imports only what it needs, since the libraries take seconds."""

import argparse
import os
import sys

from settings.errors import GreenroomError


def main() -> None:
    options = _parser().parse_args()
    try:
        if options.command == "chat":
            from greenroom.terminal import chat

            chat(options.scene, options.resume, afresh=options.afresh, as_json=options.json)
        elif options.command == "doctor":
            from greenroom.doctor import doctor

            sys.exit(0 if doctor() else 1)
        else:
            os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"  # read at import, and by every Blocks
            from greenroom.page.server import serve

            serve(
                options.port, address=options.host, public=options.public, open_browser=not options.no_browser
            )
    except GreenroomError as error:
        sys.exit(str(error))
    except (KeyboardInterrupt, BrokenPipeError):
        sys.exit(130)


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
    commands.add_parser("doctor", help="say which server and model would be used, and what is missing")
    return parser
