"""Engines that turn text into speech. The browser's own voices need none."""

from functools import cache
from importlib.util import find_spec

from engines.voices.base import Speech, VoiceError
from settings.errors import nearest
from settings.servers import Settings

BROWSER, KOKORO = "browser", "kokoro"


def connect(settings: Settings) -> Speech:
    """The engine that `voices` names. Where that is the browser, Kokoro."""
    name, _, model = settings.voices.partition(":")
    if name in (BROWSER, KOKORO):
        if not has_kokoro():
            raise VoiceError(
                "This needs Kokoro or a speech server: install Greenroom with its `voices` extra, "
                'or set voices = "SERVER:MODEL" in settings.toml.'
            )
        return _kokoro(model)
    if name not in settings.servers or not model:
        known = [BROWSER, KOKORO, *(f"{server}:MODEL" for server in settings.servers)]
        raise VoiceError(f"settings.toml names no speech engine in `voices`.{nearest(name, known)}")
    from engines.voices.openai import OpenAISpeech

    return OpenAISpeech(name, settings.servers[name], model)


@cache
def has_kokoro() -> bool:
    return find_spec("kokoro_onnx") is not None


@cache
def _kokoro(source: str) -> Speech:
    """Every tab shares the one model."""
    from engines.voices.kokoro import KokoroSpeech

    return KokoroSpeech(source)
