"""Turns a model's name into an engine, and picks one when the user has named none."""

import asyncio
from contextlib import AbstractAsyncContextManager, nullcontext, suppress

from engines.base import Engine, ModelError, Progress
from settings.servers import Settings

BUILTIN = "local"
PREFERRED_ON_OLLAMA = "qwen3:4b-instruct"


class Models:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._engines: dict[str, Engine] = {}
        self._default = settings.model

    def reconfigure(self, settings: Settings) -> None:
        """Applies changed settings from the next reply. An engine that they leave alone stays loaded."""
        before, self.settings, self._default = self.settings, settings, settings.model
        for key, engine in list(self._engines.items()):
            name = engine.server_name
            if (before.context, before.servers.get(name)) != (settings.context, settings.servers.get(name)):
                self._engines.pop(key).close()

    async def default(self) -> str:
        """The configured model, else a chat model of a running Ollama, else the built-in engine's."""
        if not self._default:
            own = [name for name in await self._offered("ollama") if not name.endswith("cloud")]
            self._default = min(own, key=lambda name: PREFERRED_ON_OLLAMA not in name, default=f"{BUILTIN}:")
        return self._default

    async def ready(self, name: str, progress: Progress) -> Engine:
        engine = self.engine(name or await self.default())
        try:
            await engine.prepare(progress)
        except ModelError:
            self._default = self.settings.model  # look again next time: the user may start Ollama
            raise
        return engine

    def admitted(self, progress: Progress) -> AbstractAsyncContextManager[None]:
        """Held around all the calls for one reply, summary or draft. The owner never has to wait."""
        return nullcontext()

    def split(self, name: str) -> tuple[str, str]:
        """The server and the model. A bare name, even one with a colon, means Ollama."""
        server, colon, model = name.partition(":")
        return (server, model) if colon and server in (BUILTIN, *self.settings.servers) else ("ollama", name)

    def engine(self, name: str) -> Engine:
        server, model = self.split(name)
        key = f"{server}:{model}"
        # The built-in default takes its real name once it has loaded; naming it must not load it twice.
        known = self._engines.get(key) or next((e for e in self._engines.values() if e.name == key), None)
        return known or self._engines.setdefault(key, self._connect(server, model))

    def servers(self) -> list[str]:
        """The servers worth asking for models: a hosted one only once it has a key."""
        usable = [
            name
            for name, server in self.settings.servers.items()
            if server.secret or not server.url.startswith(("https://api.openai.com", "https://openrouter.ai"))
        ]
        return [*usable, BUILTIN]

    async def offered(self) -> list[str]:
        """Every model on the servers that answer."""
        return [name for names in await asyncio.gather(*map(self._offered, self.servers())) for name in names]

    def close(self) -> None:
        for engine in self._engines.values():
            engine.close()

    async def _offered(self, server: str) -> list[str]:
        with suppress(ModelError):
            return [f"{server}:{model}" for model in await self.engine(f"{server}:").models()]
        return []

    def _connect(self, name: str, model: str) -> Engine:
        # Each client takes up to a second to import, so only those in use are.
        if name == BUILTIN:
            from engines.builtin.engine import BuiltinEngine

            return BuiltinEngine(model, self.settings.context)
        server = self.settings.servers[name]
        if server.kind == "ollama":
            from engines.ollama import OllamaEngine

            return OllamaEngine(name, server, model, self.settings.context)
        from engines.openai import OpenAIEngine

        return OpenAIEngine(name, server, model, self.settings.context)
