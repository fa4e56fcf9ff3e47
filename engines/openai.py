"""Servers that speak OpenAI's chat protocol: llama.cpp, vLLM, LM Studio, LocalAI, OpenRouter."""

import os
import re
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import aclosing, contextmanager, suppress
from functools import cached_property
from typing import Any

import httpx2
import openai

from engines.base import (
    CONNECT_SECONDS,
    DEFAULT_CONTEXT,
    PROBE_SECONDS,
    Engine,
    ModelError,
    Progress,
    Report,
    Request,
)

UNKNOWN_LOCAL_CONTEXT = 4096  # what local servers load a model with unless told otherwise
# llama.cpp's DRY sampler penalises repeated phrases, where a plain penalty would hit names and facts.
DRY = {"dry_multiplier": 0.8, "dry_penalty_last_n": 2048}
FAVOUR = 3  # logits: enough to settle a doubt, and too little to overrule a model that is sure
UNSTUTTER = {"presence_penalty": FAVOUR, "repeat_last_n": 6}  # takes the favour from a word just written
SHARES_PREFIXES = {"vllm": True, "sglang": True, "llamacpp": False}


class OpenAIEngine(Engine):
    _prepared = False
    _llama_cpp = False

    @cached_property
    def _client(self) -> openai.AsyncOpenAI:
        return openai.AsyncOpenAI(
            base_url=self.server.url,
            api_key=self.server.secret or "none",  # never empty, or the client would send OPENAI_API_KEY
            max_retries=0,
            default_headers=self._headers(),
            timeout=openai.Timeout(None, connect=CONNECT_SECONDS),
            # llama.cpp drops a kept-alive connection after a stream, which fails the next request.
            http_client=httpx2.AsyncClient(limits=httpx2.Limits(max_keepalive_connections=0), trust_env=False)
            if self.local
            else None,
        )

    def _headers(self) -> dict[str, Any]:
        """The client takes some from the environment, which are meant for OPENAI_BASE_URL alone."""
        if self.server.key_env == "OPENAI_API_KEY":
            return {}
        custom = (
            row.partition(":")[0].strip() for row in os.getenv("OPENAI_CUSTOM_HEADERS", "").splitlines()
        )
        omitted = dict.fromkeys(["OpenAI-Organization", "OpenAI-Project", *custom], openai.omit)
        return omitted | {"Authorization": f"Bearer {self.server.secret or 'none'}"}

    async def prepare(self, progress: Progress) -> None:
        if self._prepared:
            return
        limit = None
        with suppress(ModelError):  # the chat request will name the real trouble
            listed = await self._listed()
            for entry in listed:
                if entry["id"] == self.model or len(listed) == 1:
                    loaded = (entry.get("meta") or {}).get("n_ctx")
                    limit = loaded or entry.get("max_model_len") or entry.get("context_length")
                    self._llama_cpp = self.prefills = entry.get("owned_by") == "llamacpp"
                    self.shares_prefixes = SHARES_PREFIXES.get(str(entry.get("owned_by")))
                    self.any_name = self._llama_cpp and len(listed) == 1
            self._prepared = True
        unknown = UNKNOWN_LOCAL_CONTEXT if self.local and not limit else DEFAULT_CONTEXT
        wanted = self.wanted_context or unknown
        self.context = min(wanted, limit or wanted)

    async def models(self) -> list[str]:
        return [entry["id"] for entry in await self._listed() if "embed" not in entry["id"]]

    async def _listed(self) -> list[dict[str, Any]]:
        with self._worded():
            listing: Any = await self._client.get(
                "/models", cast_to=object, options={"timeout": PROBE_SECONDS}
            )
            return [{**entry, "id": str(entry["id"])} for entry in listing["data"]]

    async def _stream(self, request: Request, report: Report) -> AsyncGenerator[str]:
        body = {
            "model": self.model,
            "messages": request.messages,
            "max_tokens": request.max_tokens,
            "temperature": request.temperature,
            "stream": True,
            "stream_options": {"include_usage": True},
        }
        if self._llama_cpp:
            body["timings_per_token"] = True  # counts, even if ended early
            if request.messages[-1]["role"] == "assistant":  # older versions refuse it otherwise
                body["chat_template_kwargs"] = {"enable_thinking": False}
            if request.longest_echo:
                body |= DRY | {"dry_allowed_length": request.longest_echo}
            if request.favoured and (tokens := await self._first_tokens(request.favoured)):
                body |= UNSTUTTER | {"logit_bias": dict.fromkeys(tokens, FAVOUR)}
        if self._client.base_url.host == "api.openai.com":  # the one server that refuses the usual name
            body["max_completion_tokens"] = body.pop("max_tokens")
        with self._worded():
            # Plain dictionaries: building the client's typed chunks costs more than all our other work.
            stream = await self._client.post(
                "/chat/completions",
                body=body,
                cast_to=object,
                stream=True,
                stream_cls=openai.AsyncStream[object],
            )
            chunks: Any = aiter(stream)
            async with stream, aclosing(chunks):
                async for chunk in chunks:
                    yield self._read(chunk, report)

    async def _first_tokens(self, words: Sequence[str]) -> list[int]:
        """Given the words themselves, llama.cpp would favour endings such as "ing" too, once for each."""
        body = {"model": self.model, "content": " " + " ".join(words), "with_pieces": True}
        with suppress(ModelError), self._worded():  # a proxy may pass on only what is under /v1
            url = str(self._client.base_url.join("../tokenize"))
            split: Any = await self._client.post(url, body=body, cast_to=object)
            return [token["id"] for token in split["tokens"] if re.match(r" \w", str(token["piece"]))]
        return []

    def _read(self, chunk: dict[str, Any], report: Report) -> str:
        report.response_id = chunk.get("id") or report.response_id
        if timings := chunk.get("timings"):
            report.cached_tokens = timings.get("cache_n", 0)
            report.prompt_tokens = timings.get("prompt_n", 0) + report.cached_tokens
        if usage := chunk.get("usage"):
            report.prompt_tokens = usage.get("prompt_tokens")
            report.cached_tokens = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
            report.output_tokens = usage.get("completion_tokens") or report.output_tokens
        choice = (chunk.get("choices") or [{}])[0]
        report.finish = choice.get("finish_reason") or report.finish
        delta = choice.get("delta") or {}
        if delta.get("reasoning_content") or delta.get("reasoning"):
            self.reasons, self.thinks_aloud = True, False
        if not isinstance(text := delta.get("content") or "", str):
            raise self.malformed()
        return text

    @contextmanager
    def _worded(self) -> Iterator[None]:
        try:
            yield
        except openai.APIStatusError as error:
            detail = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
            raise self.refused(error.status_code, detail, error.response.headers.get("retry-after")) from None
        except openai.APIConnectionError as error:
            connected = isinstance(
                error.__cause__, httpx2.RemoteProtocolError | httpx2.ReadError | httpx2.ReadTimeout
            )
            raise (self.cut_off() if connected else self.unreachable()) from None
        except openai.APIError as error:  # sent mid-stream, under status 200
            raise self.refused(None, error.message) from None
        except httpx2.InvalidURL:
            raise self.unreachable() from None
        except httpx2.HTTPError:
            raise self.cut_off() from None
        except ValueError, TypeError, AttributeError, LookupError:
            raise self.malformed() from None
