"""What recall and lore need to know of a line."""

from typing import Protocol


class Heard(Protocol):
    """Ids are unique, and a line's text never changes."""

    @property
    def id(self) -> int: ...
    @property
    def speaker(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def created(self) -> float: ...
