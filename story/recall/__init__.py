"""Finds the old lines that matter now. docs/recall.md describes how."""

from engines.encoders import EncoderError
from story.recall.recall import Recall

__all__ = ["EncoderError", "Recall"]
