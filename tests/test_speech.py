"""What is said and in whose voice; the speech engines; a chat as an audio file."""
# ruff: noqa: F811  (fixtures)

import asyncio
import wave

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engines.encoders import fetch
from engines.voices import connect, kokoro
from engines.voices.base import Voice, VoiceError
from graph.studio import Studio
from greenroom.speech import recording
from greenroom.speech.casting import cast_voices
from greenroom.speech.script import LONGEST, utterances
from settings.library import Library
from settings.servers import Settings, load_settings
from tests.speech_server import speech  # noqa: F401


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("*leans in, smiling* I *never* said **that**. 🙂 *nods* Fine!", ["I never said that.", "Fine!"]),
        ("*Never* again, Dr. Hale 👩🏽‍⚕️", ["Never again, Dr. Hale"]),
        ("# Plan\n- see [this](http://a.example/b)\n```\nx = 1. y\n```", ["Plan", "see this"]),
        ("<b>_one_</b> snake_case, 2 < 3", ["one snake_case, 2 < 3"]),
        ("好。再见", ["好。", "再见"]),
        ("*shrugs* 🦆 ...", []),
    ],
)
def test_only_words_are_said(text, said):
    assert utterances(text, acted=True) == said


def test_a_narrators_italics_are_said_and_an_endless_sentence_is_divided():
    assert utterances("*The door slams behind you.*", acted=False) == ["The door slams behind you."]
    parts = utterances("on and " * 300, acted=True)
    assert " ".join(parts).split() == ["on", "and"] * 300 and max(map(len, parts)) <= LONGEST


@given(
    st.lists(
        st.sampled_from(["Well", "no.", "Yes!", "*nods*", "*looks up. Then down*", "**so**", "🙂", "\n"])
    )
)
def test_a_line_is_said_the_same_however_it_arrives(words):
    text = " ".join(words).strip()
    whole = utterances(text, acted=True)
    for end in range(len(text) + 1):
        early = utterances(text[:end].rstrip(), acted=True, finished=False)
        assert early == whole[: len(early)]


def test_every_speaker_sounds_different_and_a_cards_own_voice_wins(home):
    cast = [
        {"name": "Ann", "background": "She sails."},
        {"name": "Bo", "background": "He cooks."},
        {"name": "Cy", "voice": "af_heart"},
        {"name": "Di", "voice": "of another engine"},
    ]
    scene = Library(home).build_scene({"cast": cast})
    parts = cast_voices(scene, [Voice(name) for name in kokoro.NAMES])
    assert [parts[name].voice for name in ("Ann", "Bo", "Cy")] == ["bf_emma", "am_michael", "af_heart"]
    assert len({part.voice for part in parts.values()}) == 6
    few = cast_voices(scene, [Voice("Only"), Voice("Cloud", automatic=False)])
    assert len(set(few.values())) == 6 and {part.voice for part in few.values()} == {"Only"}


def test_a_recording_holds_the_branch_in_order_and_a_failure_keeps_the_old_file(
    start, speech, tmp_path, capsys
):
    chat = start()
    for line in (
        "Hello there.",
        "/as Mara: *smiles* Come in. Sit.",
        "/as Wren: Gone.",
        "/undo",
        "/as Wren to Mara: Hush.",
        "/narrate Rain.",
    ):
        chat.send(line)
    studio, path = Studio.own(), tmp_path / "chat.wav"
    recording.record_file(studio, studio.archive.open(chat.id), path)
    voices, said = zip(*speech.said, strict=True)
    assert said == ("Hello there.", "Come in.", "Sit.", "Rain.") and len(set(voices)) == 3
    assert "zf_four" not in voices and "100%" in capsys.readouterr().err
    with wave.open(str(path)) as sound:
        seconds = 6 * speech.seconds_a_word + 4 * recording.SENTENCE_GAP + 3 * recording.LINE_GAP
        assert sound.getnframes() / sound.getframerate() == pytest.approx(seconds, abs=0.001)

    before, speech.body = path.read_bytes(), b"ID3 an mp3"
    with pytest.raises(VoiceError, match="did not send mono 16-bit WAV"):
        recording.record_file(studio, studio.archive.open(chat.id), path)
    assert path.read_bytes() == before and {found.name for found in tmp_path.iterdir()} == {
        "chat.wav",
        "home",
    }


def test_a_server_without_a_list_has_the_usual_voices_and_a_wrong_setting_is_named(speech):
    speech.voices = []
    assert Voice("nova") in asyncio.run(connect(load_settings()).voices(print))
    with pytest.raises(VoiceError, match="Did you mean kokoro"):
        connect(Settings(voices="kokor"))


def test_kokoro_speaks_from_a_folder(tmp_path):
    pytest.importorskip("kokoro_onnx", reason="the extra `voices` is not installed")
    """With the real model, and a blank voice. `benchmarks.hearing` checks that real ones are understood."""
    speech = connect(Settings(voices=f"kokoro:{tmp_path}"))
    with pytest.raises(VoiceError, match="is missing"):
        asyncio.run(speech.voices(print))
    for folder in ("onnx", "voices"):
        (tmp_path / folder).mkdir()
    (tmp_path / kokoro.MODEL).symlink_to(fetch(kokoro.REPO, "onnx/model_quantized.onnx", download=True))
    np.zeros((510, 256), "<f4").tofile(tmp_path / "voices" / "af_heart.bin")
    clip = asyncio.run(speech.say("Good evening.", "af_heart"))
    samples = np.frombuffer(clip.samples, "<i2")
    assert 0.3 < len(samples) / clip.rate < 5 and samples.max() > 500
