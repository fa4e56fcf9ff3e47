"""`greenroom chat`: for a person at a terminal, or for a program through pipes."""

import asyncio
import json
import sys

from engines.threads import in_daemon_thread
from graph.session import Session
from graph.studio import Studio
from nodes.events import Event, Ready
from nodes.pace import Pace
from nodes.state import Emit


def chat(scene: str, resume: str | None, *, afresh: bool, as_json: bool) -> None:
    sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace")  # type: ignore[union-attr]
    asyncio.run(_chat(scene, resume, afresh, as_json))


async def _chat(scene: str, resume: str | None, afresh: bool, as_json: bool) -> None:
    studio = Studio.own()
    try:
        conversation = studio.open(resume) if resume else studio.create(studio.library.scene(scene), afresh)
        interactive = not as_json and sys.stdin.isatty() and sys.stdout.isatty()
        session = Session(studio, conversation, pace=Pace() if interactive else None)
        if as_json:
            _write_json(Ready(session.chat.id))
            await _piped(session, _write_json)
            return
        from greenroom.terminal.printer import Printer
        from greenroom.terminal.prompt import converse

        printer = Printer(session)
        printer.open()
        await (converse(session, printer) if interactive else _piped(session, printer.show))
        printer.close()
    finally:
        await studio.close()


async def _piped(session: Session, emit: Emit) -> None:
    """Finishes each line before it reads the next."""
    session.conversation.rest()
    while line := await in_daemon_thread(sys.stdin.readline):
        await session.send(line, emit)


def _write_json(event: Event) -> None:
    print(json.dumps(event.to_json()), flush=True)
