"""What every model server offers, and how its failures are put into words."""

import asyncio
import copy
import ipaddress
import re
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, nullcontext, suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Literal, Self, TypedDict
from urllib.parse import urlsplit

from settings.errors import GreenroomError
from settings.servers import Server

DEFAULT_CONTEXT = 8192
CONNECT_SECONDS = 20  # a busy machine can take seconds over a first connection, even to itself
READING_SECONDS = 600  # before the first piece: a CPU can take minutes over a cold prompt
STALL_SECONDS = 60  # between pieces
RETRIES = 3
LONGEST_RETRY_SECONDS = 60
PROBE_SECONDS = 3
MAX_DENSITY = 2.5
REASONING_MODELS = re.compile(r"(?<![a-z0-9])r1(?![a-z0-9])|qwq|think|reason|magistral", re.IGNORECASE)

Progress = Callable[[str], None]


class Message(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Request:
    messages: list[Message]
    tokens: int  # our estimate for the messages
    max_tokens: int
    temperature: float = 0.7
    background: bool = False  # nobody waits for it, so it must not hold the queue
    longest_echo: int | None = None  # sample against longer repeats, in tokens, where the server can
    favoured: tuple[str, ...] = ()  # words to make likelier, where the server can


@dataclass
class Report:
    """What is known about one call. Servers send their counts last, so a call ended early has none."""

    model: str
    response_id: str | None = None
    prompt_estimate: int = 0
    prompt_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int = 0
    first_token_seconds: float | None = None
    seconds: float = 0
    finish: str | None = None


class ModelError(GreenroomError):
    """A call to a model failed."""


class Busy(ModelError):
    """A 429 or a 503, which is worth trying again. `seconds` is the wait that the server asked for."""

    def __init__(self, message: str, retry_after: str | None) -> None:
        super().__init__(message)
        self.seconds: float | None = None
        with suppress(ValueError):  # it is a number of seconds, or a date
            self.seconds = float(retry_after or "")
        with suppress(ValueError):
            self.seconds = parsedate_to_datetime(retry_after or "").timestamp() - time.time()


class Engine(ABC):
    """One model on one server."""

    # A server that caches many prefixes keeps each character's card; on one that caches a single
    # prefix, the card must follow the shared transcript.
    keeps_many_prefixes = True
    shares_prefixes: bool | None = None  # between calls that run at once; None: only if it is hosted
    prefills = False  # the server lets a last message be the start of the model's own
    any_name = False  # the server has one model, and answers to whatever it is called

    def __init__(self, server_name: str, server: Server, model: str, context: int | None) -> None:
        self.name = f"{server_name}:{model}"
        self.server_name = server_name
        self.server = server
        self.model = model
        self.wanted_context = server.context or context
        self.context = self.wanted_context or DEFAULT_CONTEXT
        self.notice = ""
        # Whether replies open with untagged reasoning; None until a call has shown it.
        self.thinks_aloud: bool | None = True if REASONING_MODELS.search(model) else None
        self.reasons = bool(self.thinks_aloud)  # in any form, and so needs tokens for it
        self.density = 1.0  # real tokens per estimated one, once the server has counted more than we did
        self._queue = asyncio.Lock()

    def twin(self) -> Self:
        """The same connection, with a queue of its own, and its own lessons about the model."""
        twin = copy.copy(self)
        twin._queue = asyncio.Lock()
        return twin

    @property
    def side_by_side(self) -> bool:
        """Whether thoughts run at once. Most servers of one's own would then read the prompt for each."""
        choices = (self.server.parallel, self.shares_prefixes, not self.local)
        return next(choice for choice in choices if choice is not None)

    @property
    def takes_openings(self) -> bool:
        """Whether we may write a reply's first words. A model that reasons must do that first."""
        return self.prefills and not (self.reasons or self.thinks_aloud)

    @property
    def room(self) -> int:
        """The context, in estimated tokens."""
        return int(self.context / self.density)

    @property
    def thinks_ahead(self) -> bool:
        """Guesses cost money on a hosted server, and would send it what the player has not sent."""
        return self.local if self.server.think_ahead is None else self.server.think_ahead

    @property
    def address(self) -> str:
        """The server's URL, without any password in it."""
        return re.sub(r"[^/@]*@", "", self.server.url).partition("?")[0]

    @cached_property
    def local(self) -> bool:
        host = urlsplit(self.address if "//" in self.address else f"//{self.address}").hostname or "localhost"
        try:
            address = ipaddress.ip_address(host)
        except ValueError:
            return host == "localhost"
        return address.is_loopback or address.is_unspecified

    @abstractmethod
    async def prepare(self, progress: Progress) -> None:
        """Gets ready for calls and settles `context`. Costs nothing once done."""

    @abstractmethod
    async def models(self) -> list[str]:
        """The chat models that the server has."""

    @abstractmethod
    def _stream(self, request: Request, report: Report) -> AsyncGenerator[str]:
        """The server's own protocol: a piece, perhaps empty, for each chunk. Sets `report.finish`."""

    async def stream(self, request: Request, report: Report) -> AsyncGenerator[str]:
        """The reply, piece by piece. Closing this cancels the request at the server."""
        queue = nullcontext() if request.background or self.side_by_side else self._queue
        async with queue, aclosing(self._patiently(request, report)) as pieces:
            started = time.perf_counter()
            try:
                async for piece in pieces:
                    if report.first_token_seconds is None:
                        report.first_token_seconds = round(time.perf_counter() - started, 3)
                    report.output_tokens += 1
                    yield piece.encode(errors="replace").decode()  # JSON can carry half a character
            finally:
                report.seconds = round(time.perf_counter() - started, 3)
        if report.finish is None:
            raise self.cut_off()
        if report.finish not in ("stop", "length", "eos", "end_turn"):
            raise self.refused(None, f"it stopped with the reason '{report.finish}'")
        if report.prompt_tokens and report.prompt_tokens > request.tokens * self.density:
            self.density = min(MAX_DENSITY, 1.1 * report.prompt_tokens / request.tokens)

    async def _patiently(self, request: Request, report: Report) -> AsyncGenerator[str]:
        """Tries again while the server is busy, and gives up when it falls silent."""
        for attempt in range(RETRIES + 1):
            limit = self.server.timeout or READING_SECONDS
            try:
                async with aclosing(self._stream(request, report)) as pieces:
                    while True:
                        async with asyncio.timeout(limit):
                            piece = await anext(pieces, None)
                        if piece is None:
                            return
                        if piece:
                            limit = self.server.timeout or STALL_SECONDS
                            yield piece
            except TimeoutError:
                raise ModelError(
                    f"{self.name} sent nothing for {limit:g} seconds; check the server, then /retry."
                ) from None
            except Busy as busy:
                wait = 2**attempt if busy.seconds is None else busy.seconds
                if report.output_tokens or attempt == RETRIES or not wait <= LONGEST_RETRY_SECONDS:
                    raise
                await asyncio.sleep(wait)

    def close(self) -> None:  # noqa: B027
        """Ends any process that the engine started."""

    def unreachable(self) -> ModelError:
        return ModelError(f"Cannot reach the server at {self.address}; start it, or correct its address.")

    def cut_off(self) -> ModelError:
        return ModelError(f"The stream from {self.name} was cut off; check the server's log, then /retry.")

    def malformed(self) -> ModelError:
        return ModelError(
            f"{self.name} sent a malformed stream; check that {self.address} is a model server, then /retry."
        )

    def missing(self) -> ModelError:
        return ModelError(
            f"The model {self.model} was not found at {self.address}; "
            "check that address, or pick a model that `greenroom doctor` lists."
        )

    def refused(self, status: int | None, detail: object, retry_after: str | None = None) -> ModelError:
        if status in (401, 403):
            place = self.server.key_env or f"the key of [servers.{self.server_name}] in settings.toml"
            return ModelError(f"{self.address} refused the API key; set a valid one in {place}.")
        if status == 404:
            return self.missing()
        said = " ".join(str(detail).split())
        if self.server.secret:  # servers quote the request back
            said = said.replace(self.server.secret, "[key]")
        fix = "check the server, then /retry"
        if status in (429, 503):
            fix = "wait a little, then /retry"
        elif re.search("context (size|length|window)|maximum context", said, re.IGNORECASE):
            self.context = max(min(self.context, 2048), self.context * 3 // 4)
            fix = "/retry sends less; if that fails too, set GREENROOM_CONTEXT to the server's context"
        code = f" {status}" if status and status > 0 else ""
        message = f"{self.name} failed with server error{code} ({said[:300]}); {fix}."
        return Busy(message, retry_after) if status in (429, 503) else ModelError(message)
