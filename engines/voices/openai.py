"""Servers with OpenAI's speech endpoint: OpenAI itself, Kokoro-FastAPI, Speaches, LocalAI."""

import io
import wave
from contextlib import suppress
from functools import cache
from typing import Any

import httpx2

from engines.base import CONNECT_SECONDS, PROBE_SECONDS, Progress
from engines.voices.base import SAMPLE_BYTES, Clip, Speech, Voice, VoiceError
from engines.voices.kokoro import in_another_language
from settings.servers import Server

SENTENCE_SECONDS = 60
STANDARD = ("nova", "onyx", "shimmer", "echo", "coral", "ash", "sage", "fable", "alloy")
_certificates = cache(httpx2.create_ssl_context)  # slow to load


class OpenAISpeech(Speech):
    def __init__(self, server_name: str, server: Server, model: str) -> None:
        self.name = f"{server_name}:{model}"
        self._server = server
        self._model = model

    async def voices(self, progress: Progress) -> list[Voice]:
        """The protocol has no list of voices, but many servers add one."""
        names: list[str] = []
        with suppress(VoiceError, ValueError, LookupError, TypeError):
            listed = (await self._request("GET", "voices", PROBE_SECONDS)).json()["voices"]
            names = [entry if isinstance(entry, str) else str(entry["id"]) for entry in listed]
        return [Voice(name, not in_another_language(name)) for name in names or STANDARD]

    async def say(self, text: str, voice: str) -> Clip:
        asked = {"model": self._model, "input": text, "voice": voice, "response_format": "wav"}
        response = await self._request("POST", "speech", SENTENCE_SECONDS, json=asked)
        with suppress(wave.Error, EOFError), wave.open(io.BytesIO(response.content)) as sound:
            if (sound.getnchannels(), sound.getsampwidth()) == (1, SAMPLE_BYTES) and sound.getframerate():
                # A streamed file's header cannot tell its length.
                return Clip(sound.readframes(len(response.content)), sound.getframerate())
        raise VoiceError(f"{self.name} did not send mono 16-bit WAV; check that it is a speech model.")

    async def _request(self, method: str, path: str, seconds: float, **content: Any) -> httpx2.Response:
        secret = self._server.secret
        try:
            async with httpx2.AsyncClient(
                base_url=self._server.url,
                headers={"Authorization": f"Bearer {secret}"} if secret else {},
                timeout=httpx2.Timeout(seconds, connect=CONNECT_SECONDS),
                verify=_certificates(),
                trust_env=self._server.url.startswith("https:"),  # no proxy on the way to a local server
            ) as client:
                response = await client.request(method, f"audio/{path}", **content)
        except httpx2.HTTPError, httpx2.InvalidURL:
            raise VoiceError(f"{self.name} does not answer; start it, or correct its address.") from None
        if not response.is_success:
            check = "its API key" if response.status_code in (401, 403) else "the model and the voices"
            raise VoiceError(f"{self.name} answered with error {response.status_code}; check {check}.")
        return response
