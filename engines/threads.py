"""Blocking work that may take minutes, such as a download."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future


def in_daemon_thread[T](work: Callable[[], T]) -> asyncio.Future[T]:
    """Like `asyncio.to_thread`, except that quitting does not wait for the work."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(outcome)
