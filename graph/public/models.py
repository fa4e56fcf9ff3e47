"""The models that a visitor can use: those on the owner's list, or a provider's with a key of their own."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import PureWindowsPath

from pydantic import SecretStr

from engines.base import Engine, ModelError, Progress
from engines.models import Models
from graph.public.waiting import Queue, Rate
from settings.errors import GreenroomError
from settings.servers import Server, Settings
from story.register import Register

REMOTE_SLOTS = 8
log = logging.getLogger(__name__)


class SharedModels(Models):
    """The owner's, with the one queue for them."""

    def __init__(self, settings: Settings) -> None:
        names = [name for name in (settings.model, *settings.hosting.models) if name]
        super().__init__(settings.model_copy(update={"model": next(iter(names), "")}))
        self.listed = {self.public_name(name): name for name in names}
        remote = names and not self.engine(names[0]).local
        self.queue = Queue(settings.hosting.slots or (REMOTE_SLOTS if remote else 1))

    async def default(self) -> str:
        name = await super().default()
        self.listed[self.public_name(name)] = name
        return name

    def public_name(self, name: str) -> str:
        """With its server, and without the folder that a model's file lies in."""
        server, model = self.split(name)
        path = PureWindowsPath(model)  # it knows both kinds of slash
        return f"{server}:{path.name if path.anchor or model.startswith(('~', '.')) else model or 'default'}"


class VisitorModels(Models):
    def __init__(self, shared: SharedModels, register: Register, visitor: str) -> None:
        self._limits = limits = shared.settings.hosting
        # No servers, no guesses that others would wait behind, and no voices made on the owner's CPU.
        auto_turns = min(shared.settings.auto_turns, limits.run)
        super().__init__(Settings(context=shared.settings.context, auto_turns=auto_turns, think_ahead=False))
        self._shared, self._register, self._visitor = shared, register, visitor
        self._own: Models | None = None  # the only place that holds their key
        self._rate = Rate(limits.replies_a_minute, "replies")
        self._one_at_a_time = asyncio.Lock()  # so that more tabs do not buy more places in the queue
        self._replies_begun = 0

    @property
    def own_model(self) -> str:
        """The model that their own key pays for, if they have given one."""
        return self._own.settings.model if self._own else ""

    def use_key(self, provider: str, model: str, key: str) -> None:
        """From now on, every reply is the provider's. An empty key goes back to the owner's models."""
        if self._replies_begun:  # it was admitted on the old terms
            raise GreenroomError("A reply is being written; stop it or let it finish, then try again.")
        if not key:
            self._own = None
            return
        if provider not in self._limits.providers:
            raise GreenroomError(f"The providers here are: {', '.join(self._limits.providers) or 'none'}.")
        if not all(re.fullmatch(r"[!-~]{1,500}", word) for word in (model, key)):
            raise GreenroomError("Give the model's name and the key, each without spaces or accents.")
        # A refused key's message sends its reader to `key_env`.
        server = Server(url=self._limits.providers[provider], key=SecretStr(key), key_env="the key form")
        self._own = Models(Settings(model=f"{provider}:{model}", servers={provider: server}))

    def require_listed(self, name: str) -> None:
        if name and not self._is_own(name) and self._shared.public_name(name) not in self._shared.listed:
            choices = ", ".join(["the default", *self._shared.listed])
            raise GreenroomError(f"The model {name[:80]} is not offered here; choose from: {choices}.")

    async def default(self) -> str:
        return self.own_model or self._shared.public_name(await self._shared.default())

    async def offered(self) -> list[str]:
        if self._own:
            return await self._own._offered(self.split(self.own_model)[0]) or [self.own_model]
        return list(self._shared.listed)

    def servers(self) -> list[str]:
        return []

    def split(self, name: str) -> tuple[str, str]:
        return (self._own if self._own and self._is_own(name) else self._shared).split(name)

    async def ready(self, name: str, progress: Progress) -> Engine:
        name = name or await self.default()
        if not self._own:
            with self._unexplained():
                await self._shared.ready(self._real_name(name), progress)
        engine = self.engine(name)
        if self._own:
            await engine.prepare(progress)
        return engine

    def engine(self, name: str) -> Engine:
        if self._own:
            return self._own.engine(name if self._is_own(name) else self.own_model)
        original = self._shared.engine(name := self._real_name(name))
        # What an engine learns from its replies depends on the visitor's words, so each has a twin.
        if name not in self._engines or self._engines[name].server is not original.server:
            self._engines[name] = twin = original.twin()
            twin.name = self._shared.public_name(original.name)
        return self._engines[name]

    @asynccontextmanager
    async def admitted(self, progress: Progress) -> AsyncIterator[None]:
        self._rate.count()
        self._replies_begun += 1
        try:
            if self._one_at_a_time.locked():
                progress("Waiting for your other reply")
            async with self._one_at_a_time:
                if self._own:
                    yield
                else:
                    async with self._shared.queue.turn(progress):
                        self._pay()
                        with self._unexplained():
                            yield
        finally:
            self._replies_begun -= 1

    def close(self) -> None:
        """The owner's engines go on serving the others."""
        self._own = None

    def _is_own(self, name: str) -> bool:
        provider = self.own_model.partition(":")[0]
        return bool(provider) and name.startswith(f"{provider}:")

    def _real_name(self, name: str) -> str:
        self.require_listed(name)
        return self._shared.listed[self._shared.public_name(name)]

    def _pay(self) -> None:
        each, total = self._limits.replies_a_day, self._limits.total_replies_a_day
        hint = f"Come back after midnight UTC{', or use your own key' if self._limits.providers else ''}."
        self._register.spend(
            1,
            (f"replies {self._visitor}", each, f"You have had your {each:,} replies for today. {hint}"),
            ("replies", total, f"Today's {total:,} replies for all visitors are used up. {hint}"),
        )

    @contextmanager
    def _unexplained(self) -> Iterator[None]:
        """A server's errors name its address, and may quote anything: they are for the owner's log."""
        try:
            yield
        except ModelError as error:
            log.warning("%s", error)
            raise ModelError(
                "The model failed to answer. /retry in a moment; the host's log says why."
            ) from None
