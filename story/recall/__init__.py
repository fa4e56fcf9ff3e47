"""Finds the old lines that matter now."""

from engines.encoders import EncoderError
from story.recall.recall import Heard, Recall

__all__ = ["EncoderError", "Heard", "Recall"]
