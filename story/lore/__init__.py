"""Which lore enters a character's prompt."""

from story.lore.triggers import triggered

__all__ = ["triggered"]
