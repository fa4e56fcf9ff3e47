"""Who speaks next, chosen without a model call. See docs/speakers.md."""

from .address import named
from .floor import choose, follow_up
from .types import Choice, Member, Said

__all__ = ["Choice", "Member", "Said", "choose", "follow_up", "named"]
