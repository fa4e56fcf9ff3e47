"""The interactive prompt. It stays open while characters speak, so the player can always cut in."""

import asyncio

from prompt_toolkit import ANSI, PromptSession
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.patch_stdout import StdoutProxy

from graph.commands import COMMANDS
from graph.session import Session
from greenroom.terminal.printer import Printer
from nodes.events import Draft, Event
from story.words import QUESTION_MARKS

TYPING_PAUSE_SECONDS = 0.6


async def converse(session: Session, printer: Printer) -> None:
    """Runs until Ctrl-D, or Ctrl-C with nobody speaking."""

    loop = asyncio.get_running_loop()
    pause = loop.call_later(0, lambda: None)

    def above_the_cursor() -> ANSI:
        live = printer.live
        with printer.console.capture() as capture:
            if live.turn and live.text:
                printer.console.print(*printer.bubble(live.turn.speaker, live.text, "Ctrl-C stops"))
            elif live.status:
                printer.say(f"{live.status}…", "dim")
        return ANSI(f"{capture.get()}> ")

    def show(event: Event) -> None:
        if isinstance(event, Draft):
            prompt.default_buffer.insert_text(event.text)
        else:
            printer.show(event)
        prompt.app.invalidate()

    def typed(buffer: Buffer) -> None:
        nonlocal pause
        pause.cancel()
        # A question is likely to be sent as it stands, and is the slowest to prepare for.
        seconds = 0 if buffer.text[-1:] in QUESTION_MARKS else TYPING_PAUSE_SECONDS
        pause = loop.call_later(seconds, lambda: session.typing(buffer.text))

    completer = WordCompleter(list(COMMANDS), sentence=True)
    prompt: PromptSession[str] = PromptSession(
        above_the_cursor,
        completer=completer,
        complete_while_typing=False,
        erase_when_done=True,
        reserve_space_for_menu=0,
    )
    prompt.default_buffer.on_text_changed += typed
    with StdoutProxy(sleep_between_writes=0, raw=True) as above_the_prompt:
        printer.console.file = above_the_prompt  # type: ignore[assignment]
        async with asyncio.TaskGroup() as running:
            loading = running.create_task(session.load_model(show))
            while (text := await _next_line(prompt, session)) is not None:
                running.create_task(session.send(text, show))
            loading.cancel()
            pause.cancel()
            await session.send("/stop", show)
    printer.console.file = None  # type: ignore[assignment]


async def _next_line(prompt: PromptSession[str], session: Session) -> str | None:
    try:
        return await prompt.prompt_async()
    except KeyboardInterrupt:
        return "/stop" if session.conversation.busy else None
    except EOFError:
        return None
