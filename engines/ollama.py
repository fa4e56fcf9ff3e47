"""Ollama, through langchain-ollama."""

import re
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager, suppress
from functools import cached_property
from typing import Any, cast

import httpx
import ollama
from langchain_ollama import ChatOllama

from engines.base import (
    CONNECT_SECONDS,
    PROBE_SECONDS,
    Engine,
    ModelError,
    Progress,
    Report,
    Request,
)

KEEP_LOADED = "30m"  # the default of five minutes is shorter than a tea break, and a reload empties the cache
# A template lets the model go on from our last message if it closes only the others, or has the older form
# without `.Messages`. Plain ChatML would start a new message, and Mistral's would drop the system prompt.
_GOES_ON = re.compile(r"if not \$last|\A(?!.*\.Messages).*\.Response", re.DOTALL)


class OllamaEngine(Engine):
    keeps_many_prefixes = False
    shares_prefixes = False
    _prepared = False

    @cached_property
    def local(self) -> bool:
        return super().local and not self.model.endswith("cloud")  # those are relayed to ollama.com

    async def _check(self, response: httpx.Response) -> None:
        """The client's own error leaves out how long the server asks us to wait."""
        if wait := response.is_error and response.headers.get("retry-after"):
            await response.aread()
            raise self.refused(response.status_code, response.text, wait)

    def _connection(self, seconds: float | None) -> dict[str, Any]:
        return {
            "timeout": httpx.Timeout(seconds, connect=seconds or CONNECT_SECONDS),
            "headers": {"Authorization": f"Bearer {self.server.secret}"} if self.server.secret else {},
            "trust_env": not self.local,
        }

    @cached_property
    def _chat(self) -> ChatOllama:
        return ChatOllama(
            model=self.model,
            base_url=self.server.url,
            reasoning=False,
            keep_alive=KEEP_LOADED,
            client_kwargs=self._connection(None),
            async_client_kwargs={"event_hooks": {"response": [self._check]}},
        )

    @cached_property
    def _probe(self) -> ollama.AsyncClient:
        return ollama.AsyncClient(self.server.url, **self._connection(PROBE_SECONDS))

    async def prepare(self, progress: Progress) -> None:
        if self._prepared:
            return
        _ = self._chat  # made now, so that twins share it
        with suppress(ModelError), self._worded():  # the chat request will name the real trouble
            shown = await self._probe.show(self.model)
            for key, limit in (shown.modelinfo or {}).items():
                if key.endswith(".context_length"):
                    self.context = min(self.context, limit)
            if "thinking" in (shown.capabilities or ()):
                self.thinks_aloud = True  # some such models cannot be told to stop
            self.prefills = bool(_GOES_ON.search(shown.template or ""))
            self._prepared = True

    async def models(self) -> list[str]:
        with self._worded():
            names = [entry.model for entry in (await self._probe.list()).models if entry.model]
        return [name for name in names if await self._chats(name)]

    async def _chats(self, name: str) -> bool:
        with suppress(ModelError), self._worded():
            if abilities := (await self._probe.show(name)).capabilities:
                return "completion" in abilities
        return "embed" not in name

    async def _stream(self, request: Request, report: Report) -> AsyncGenerator[str]:
        options = {
            "num_ctx": self.context,  # without it, Ollama silently cuts a prompt at 4,096 tokens
            "num_predict": request.max_tokens,
            "temperature": request.temperature,
            "repeat_penalty": 1.0,  # the default punishes the names and facts at the end of the prompt
        }
        chunks = self._chat.astream([dict(message) for message in request.messages], options=options)
        with self._worded():
            async with aclosing(cast(AsyncGenerator[Any], chunks)):
                async for chunk in chunks:
                    yield chunk.text
                    if (last := chunk.response_metadata).get("done"):
                        report.finish = last.get("done_reason") or "stop"
                        report.prompt_tokens = last.get("prompt_eval_count")
                        report.output_tokens = last.get("eval_count") or report.output_tokens

    @contextmanager
    def _worded(self) -> Iterator[None]:
        try:
            yield
        except ollama.ResponseError as error:
            raise self.refused(error.status_code, error.error) from None
        except ConnectionError, httpx.ConnectError, httpx.ConnectTimeout, httpx.InvalidURL:
            raise self.unreachable() from None
        except httpx.HTTPError:
            raise self.cut_off() from None
        except ValueError, TypeError, AttributeError:
            raise self.malformed() from None

    def unreachable(self) -> ModelError:
        return ModelError(
            f"Cannot reach Ollama at {self.address}; start it with `ollama serve`, or correct OLLAMA_HOST."
        )

    def missing(self) -> ModelError:
        return ModelError(f"Ollama has no model {self.model}; get it with `ollama pull {self.model}`.")
