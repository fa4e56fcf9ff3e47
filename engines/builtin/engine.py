"""Starts the child process when a model is first needed, and talks to it like any OpenAI server."""

import asyncio
import json
import secrets
import subprocess
import sys
import tempfile
from pathlib import Path

from pydantic import SecretStr

from engines.base import ModelError, Progress
from engines.builtin import weights
from engines.openai import OpenAIEngine
from engines.threads import in_daemon_thread
from settings.servers import Server


class BuiltinEngine(OpenAIEngine):
    def __init__(self, model: str, context: int | None) -> None:
        """An empty `model` means the best of the defaults that can be had."""
        self._choices = (model,) if model else weights.DEFAULTS
        super().__init__("local", Server(url="http://127.0.0.1"), self._choices[0], context)
        self.thinks_aloud = False  # llama.cpp puts reasoning in a field of its own
        self.tuning: dict[str, int] = {}  # overrides, for benchmarks/engine.py
        self._process: subprocess.Popen[str] | None = None
        self._starting: asyncio.Future[None] | None = None
        self._status = "Finding the model"

    async def prepare(self, progress: Progress) -> None:
        if self._starting is None or (self._starting.done() and not self._running()):
            self._starting = in_daemon_thread(lambda: self._launch(self._fetch()))  # it outlives a Stop
        starting, shown = self._starting, ""
        while not starting.done():
            if self._status != shown:
                progress(shown := self._status)
            await asyncio.wait([starting], timeout=0.1)
        starting.result()
        await super().prepare(progress)

    async def models(self) -> list[str]:
        return [model for model in weights.DEFAULTS if weights.on_disk(model)]

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()
            self._process = None

    def _running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def _fetch(self) -> Path:
        for self.model in self._choices:  # noqa: B020
            try:
                path = weights.fetch(self.model, lambda status: setattr(self, "_status", status))
            except ModelError:
                if self.model == self._choices[-1]:
                    raise
            else:
                break
        self.name = f"local:{self.model}"
        if self.model != self._choices[0]:
            self.notice = weights.smaller_model_notice(self.model)
        return path

    def _launch(self, path: Path) -> None:
        self.close()
        self._status = f"Loading {self.model}"
        key = secrets.token_urlsafe()
        settings = {
            "model": str(path),
            "key": key,
            "context": self.context,
            "tuning": self.tuning,
        }
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            self._process = process = subprocess.Popen(
                [sys.executable, "-P", str(Path(__file__).with_name("server.py"))],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                start_new_session=True,  # Ctrl-C stops a reply, not the engine
            )
            assert process.stdin and process.stdout
            print(json.dumps(settings), file=process.stdin, flush=True)
            ready = next((line for line in process.stdout if line.startswith('{"address"')), None)
            if ready is None:
                self.close()
                log.seek(0)
                cause = next((line.strip() for line in log if "error" in line.lower()), "it stopped")
                raise ModelError(
                    f"The built-in engine could not load {path} ({cause[-200:]}); "
                    "check that it is a whole GGUF chat model and fits in memory."
                )
        self.server = Server(url=json.loads(ready)["address"] + "/v1", key=SecretStr(key))
        vars(self).pop("_client", None)  # it was made for the last process's address

    def unreachable(self) -> ModelError:
        return ModelError("The built-in engine has stopped, perhaps for lack of memory; /retry restarts it.")
