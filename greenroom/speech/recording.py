"""A chat as one audio file."""

import asyncio
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import IO

from engines.base import Progress
from engines.voices import connect
from engines.voices.base import SAMPLE_BYTES, Clip, Speech, VoiceError, open_wav
from graph.studio import Studio
from greenroom.speech.casting import cast_voices
from greenroom.speech.script import acted, utterances
from settings.scene import NARRATOR
from story.chat import Chat, is_hidden

RATE = 24_000
SENTENCE_GAP, LINE_GAP = 0.15, 0.35  # seconds
MAX_CHARACTERS = 800_000  # about 15 hours, where a WAV file can hold 24


async def record(
    speech: Speech,
    chat: Chat,
    file: IO[bytes],
    status: Progress,
    progress: Callable[[float], None],
    private: bool,
) -> None:
    """Writes the current branch as WAV, a sentence at a time. Only a private file has the whispers."""
    scene = chat.scene
    lines = [line for line in chat.transcript.branch if line.status == "complete" and not is_hidden(line)]
    lines = [line for line in lines if private or not line.whisper]
    if sum(len(line.text) for line in lines) > MAX_CHARACTERS:
        raise VoiceError(f"One audio file holds at most {MAX_CHARACTERS:,} characters of a chat.")
    script = [(line.speaker, utterances(line.text, acted=acted(scene, line.kind))) for line in lines]
    done, total = 0, sum(len(sentence) for _, said in script for sentence in said)
    if not total:
        raise VoiceError("Nothing has been said yet.")
    parts = cast_voices(scene, await speech.voices(status))
    with open_wav(file, RATE) as sound:
        for speaker, said in script:
            for sentence in said:
                progress(done / total)
                clip = await speech.say(sentence, parts.get(speaker, parts[NARRATOR]).voice)
                sound.writeframes(_resampled(clip) + _silence(SENTENCE_GAP))
                done += len(sentence)
            sound.writeframes(_silence(LINE_GAP))
    progress(1)


def record_file(studio: Studio, chat: Chat, path: Path, private: bool = False) -> None:
    """With a progress bar on standard error. `path` is not touched unless all goes well."""
    from tqdm import tqdm

    speech = connect(studio.models.settings)
    try:
        with (
            tempfile.TemporaryDirectory(dir=path.parent) as scratch,
            tqdm(total=1.0, desc="Recording", bar_format="{l_bar}{bar}| {remaining} left") as bar,
        ):

            def progress(share: float) -> None:
                bar.n = share
                bar.set_description("Recording")

            with (unfinished := Path(scratch, path.name)).open("wb") as file:
                asyncio.run(record(speech, chat, file, bar.set_description, progress, private))
            unfinished.replace(path)
    except OSError as error:
        raise VoiceError(f"{path} could not be written: {error.strerror}.") from None


def _silence(seconds: float) -> bytes:
    return bytes(SAMPLE_BYTES * round(seconds * RATE))


def _resampled(clip: Clip) -> bytes:
    import numpy as np

    samples = np.frombuffer(clip.samples, "<i2", len(clip.samples) // SAMPLE_BYTES)
    if clip.rate != RATE and len(samples):
        moments = np.arange(0, len(samples), clip.rate / RATE)
        samples = np.interp(moments, np.arange(len(samples)), samples).astype("<i2")
    return samples.tobytes()
