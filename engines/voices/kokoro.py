"""Kokoro-82M, on this machine's processor."""

import re
import tempfile
import threading
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from engines.base import Progress
from engines.threads import in_daemon_thread
from engines.voices.base import Clip, Speech, Voice, VoiceError
from settings.home import user_path

if TYPE_CHECKING:
    from kokoro_onnx import Kokoro

REPO = "onnx-community/Kokoro-82M-v1.0-ONNX"
MODEL = "onnx/model.onnx"
# A name's first letter is its language, and its second says whether the voice is a woman's or a man's.
LANGUAGES = {"a": "en-us", "b": "en-gb", "e": "es", "f": "fr-fr", "h": "hi", "i": "it", "p": "pt-br"}
_NAMES = """af_heart am_michael bf_emma bm_george af_bella am_fenrir af_sarah am_puck bf_isabella bm_fable
af_aoede bm_lewis af_kore am_eric af_nicole am_onyx af_nova bm_daniel af_alloy am_echo af_sky am_liam bf_alice
am_adam bf_lily af_jessica af_river am_santa ef_dora em_alex em_santa ff_siwis hf_alpha hf_beta hm_omega
hm_psi if_sara im_nicola pf_dora pm_alex pm_santa"""
NAMES = _NAMES.split()


def in_another_language(voice: str) -> bool:
    return bool(re.match("[c-z][fm]_", voice))


class KokoroSpeech(Speech):
    name = "Kokoro"

    def __init__(self, folder: str) -> None:
        """`folder` is a copy of the hub's repository. Without one, files are downloaded as needed."""
        self._folder = folder
        self._model: Kokoro | None = None
        self._working = threading.Lock()  # one sentence takes every core, and espeak is not thread-safe

    async def voices(self, progress: Progress) -> list[Voice]:
        if not self._model:
            progress("Loading Kokoro's voices" if self._folder else "Loading Kokoro (330 MB the first time)")
            await in_daemon_thread(self._load)
        return [Voice(name, not in_another_language(name)) for name in NAMES]

    async def say(self, text: str, voice: str) -> Clip:
        if voice not in NAMES:
            raise VoiceError(f"Kokoro has no voice called {voice[:40]}.")
        unwanted = threading.Event()
        try:
            return await in_daemon_thread(partial(self._say, text, voice, unwanted))
        finally:
            unwanted.set()

    def _say(self, text: str, voice: str, unwanted: threading.Event) -> Clip:
        import numpy as np

        model, style = self._load(), np.fromfile(self._file(f"voices/{voice}.bin"), "<f4").reshape(-1, 1, 256)
        with self._working:
            phonemes = "" if unwanted.is_set() else model.tokenizer.phonemize(text, LANGUAGES[voice[0]])
            if not phonemes.strip():
                return Clip(bytes(2), 24_000)
            samples, rate = model.create(phonemes, style, is_phonemes=True)
        return Clip((samples.clip(-1, 1) * 32767).astype("<i2").tobytes(), rate)

    def _load(self) -> Kokoro:
        import numpy as np
        from kokoro_onnx import Kokoro

        with self._working, tempfile.TemporaryDirectory() as scratch:
            if not self._model:
                # The library insists on an archive of voices; ours are handed over with each sentence.
                np.save(unused := Path(scratch, "voices.npy"), np.zeros(0))
                self._model = Kokoro(str(self._file(MODEL)), str(unused))
        return self._model

    def _file(self, name: str) -> Path:
        from engines.builtin.weights import HUB_ERRORS
        from engines.encoders import fetch

        if self._folder:
            if not (path := user_path(self._folder) / name).is_file():
                raise VoiceError(f"{path} is missing; the folder must be a copy of {REPO}.")
            return path
        try:
            return fetch(REPO, name, download=True)
        except HUB_ERRORS:
            raise VoiceError(f"Kokoro's {name} could not be downloaded; check the connection.") from None
