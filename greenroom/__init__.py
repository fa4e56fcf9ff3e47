"""A group chat with AI characters who think before they speak and know only what they have witnessed."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from greenroom.api import AsyncChat, Chat, Event, GreenroomError, Lines, Message, Token

__all__ = ["AsyncChat", "Chat", "Event", "GreenroomError", "Lines", "Message", "Token"]


def __getattr__(name: str) -> Any:
    """Loads the API on first use, so that `greenroom --help` does not wait for LangGraph."""
    if name not in __all__:
        raise AttributeError(f"module 'greenroom' has no attribute '{name}'")
    return getattr(import_module("greenroom.api"), name)
