"""Which lore enters a character's prompt."""

from story.lore.triggers import Heard, triggered

__all__ = ["Heard", "triggered"]
