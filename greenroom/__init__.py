"""A group chat with AI characters who think before they speak and know only what they have witnessed."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from greenroom.api import AsyncChat, Chat, Event, GreenroomError, Lines, Message, Token
    from greenroom.transfer import export, import_files

__all__ = [
    "AsyncChat",
    "Chat",
    "Event",
    "GreenroomError",
    "Lines",
    "Message",
    "Token",
    "export",
    "import_files",
]


def __getattr__(name: str) -> Any:
    """Loads the API on first use, so that `greenroom --help` does not wait for LangGraph."""
    if name not in __all__:
        raise AttributeError(f"module 'greenroom' has no attribute '{name}'")
    module = "transfer" if name in ("export", "import_files") else "api"
    return getattr(import_module(f"greenroom.{module}"), name)
