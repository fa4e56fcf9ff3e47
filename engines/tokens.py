"""Counts tokens without the model's tokenizer, erring on the high side."""

import re

# Short words are one token; long and rare ones, digits and marks split much further.
_PIECE = re.compile(r"(?<![A-Za-z])[A-Za-z][a-z]{0,3}|[A-Za-z][a-z]?|[!-~\n\t]| (?=[ \d])")


def estimate(text: str) -> int:
    beyond_ascii = 0 if text.isascii() else len(text.encode(errors="replace")) - len(text)
    return len(_PIECE.findall(text)) + beyond_ascii


def clip(text: str, tokens: int) -> str:
    """The start of `text`, cut to fit in `tokens`."""
    while text and (cost := estimate(text)) > tokens:
        text = text[: len(text) * max(tokens, 0) // cost]
    return text
