"""Records a chat with Kokoro, and has Whisper write down what it hears. Needs `torch` and `transformers`."""

import re
import sys
import tempfile
import wave
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np
from transformers import WhisperForConditionalGeneration, WhisperProcessor

from benchmarks.common import scratch_home, table
from graph.studio import Studio
from greenroom.speech.recording import record_file
from settings.home import home

WHISPER, WHISPER_RATE = "openai/whisper-base", 16_000
# Each line as it is written, and the words that should be heard. Whisper takes 30 seconds at a time.
LINES = [
    ("Narrator", "*The door slams behind you.*", "The door slams behind you."),
    ("Mara", "*wipes the counter* Come in by the fire, love. 🙂", "Come in by the fire, love."),
    ("Osric", "Nobody leaves until I have **every** name.", "Nobody leaves until I have every name."),
    ("Wren", "I *never* touched the cargo! *looks away*", "I never touched the cargo!"),
    ("Traveller", "Then who put out the light?", "Then who put out the light?"),
    (
        "Mara",
        "Ask me in the morning, when the storm is over.",
        "Ask me in the morning, when the storm is over.",
    ),
]


def words(text):
    return re.findall(r"[a-z']+", text.lower())


def transcribed(path):
    with wave.open(str(path)) as sound:
        samples, rate = (
            np.frombuffer(sound.readframes(sound.getnframes()), "<i2") / 32768,
            sound.getframerate(),
        )
    count = len(samples) * WHISPER_RATE // rate
    samples = np.fft.irfft(np.fft.rfft(samples), count) * count / len(samples)
    processor = WhisperProcessor.from_pretrained(WHISPER)
    heard = processor(samples, sampling_rate=WHISPER_RATE, return_tensors="pt").input_features
    tokens = WhisperForConditionalGeneration.from_pretrained(WHISPER).generate(heard, language="en")
    return processor.batch_decode(tokens, skip_special_tokens=True)[0]


def main(voices="kokoro"):
    scratch_home()
    (home() / "settings.toml").write_text(f"voices = '{voices}'")
    studio = Studio.own()
    chat = studio.archive.create(studio.library.scene())
    for speaker, text, _ in LINES:
        kind = {"Narrator": "narrator", "Traveller": "player"}.get(speaker, "character")
        chat.transcript.add(chat.next_line(speaker, kind, text))
    with tempfile.TemporaryDirectory() as folder:
        record_file(studio, chat, path := Path(folder, "chat.wav"))
        print(heard := transcribed(path))
    meant, heard = words(" ".join(said for _, _, said in LINES)), words(heard)
    right = sum(block.size for block in SequenceMatcher(a=meant, b=heard).get_matching_blocks())
    table(["Words meant", "Heard as meant", "Other words heard"], [[len(meant), right, len(heard) - right]])


if __name__ == "__main__":
    main(*sys.argv[1:])
