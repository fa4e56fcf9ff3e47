"""Gives each speaker a voice that nobody else in the scene has."""

import re
from collections import Counter
from dataclasses import dataclass

from engines.voices.base import Voice
from settings.character import Character
from settings.scene import NARRATOR, Scene

PITCHES = (1, 0.8, 1.25, 0.65, 1.45, 0.9, 1.12)  # for those who have to share a browser's voice
# Engines do not say how a voice sounds, so this goes by the names in common use.
_VOICES = {
    "she": r"^[a-z]f_|female|\b(nova|shimmer|coral|sage|zira|hazel|susan|samantha|karen|moira|tessa|fiona)\b",
    "he": r"^[a-z]m_|\bmale|\b(onyx|echo|ash|fable|david|mark|george|alex|daniel|fred|rishi|aaron|arthur)\b",
}
_PRONOUNS = {"she": r"\b(she|her|herself|woman|girl)\b", "he": r"\b(he|his|him|himself|man|boy)\b"}


@dataclass(frozen=True)
class Part:
    voice: str
    pitch: float = 1


def cast_voices(scene: Scene, voices: list[Voice]) -> dict[str, Part]:
    """By speaker. A card's own `voice` comes first, if this engine has it."""
    known = {voice.name for voice in voices}
    parts = {card.name: Part(card.voice) for card in scene.cast if card.voice in known}
    taken = Counter(part.voice for part in parts.values())
    pool = [voice.name for voice in voices if voice.automatic] or [voice.name for voice in voices]
    uncast = [(card.name, _pronoun(card)) for card in scene.cast if card.name not in parts]
    for name, pronoun in [*uncast, (NARRATOR, None), (scene.player.name, None)] if pool else []:
        suits = [voice for voice in pool if pronoun and re.search(_VOICES[pronoun], voice, re.IGNORECASE)]
        voice = min(pool, key=lambda voice: (taken[voice], voice not in suits))
        parts[name] = Part(voice, PITCHES[taken[voice] % len(PITCHES)])
        taken[voice] += 1
    return parts


def _pronoun(card: Character) -> str | None:
    about = " ".join((card.appearance, card.personality, card.background, card.secret)).lower()
    she, he = (len(re.findall(words, about)) for words in _PRONOUNS.values())
    return None if she == he else "she" if she > he else "he"
