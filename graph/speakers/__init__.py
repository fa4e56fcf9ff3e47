"""Who speaks next, chosen without a model call. See docs/speakers.md."""

from .floor import choose, follow_up, named
from .types import Choice, Member, Said

__all__ = ["Choice", "Member", "Said", "choose", "follow_up", "named"]
