"""What an import did."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

_NOUNS = {"card": "character", "cast": "scene", "lore": "lore book", "chat": "chat", "persona": "persona"}


@dataclass(frozen=True)
class Imported:
    kind: Literal["card", "cast", "lore", "chat", "persona"]
    name: str
    key: str  # on its shelf, where a cast is a scene; or the chat's id
    new: bool
    greetings: int = 0
    lore: int = 0
    messages: int = 0

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | ({"chat": self.key} if self.kind == "chat" else {})

    def __str__(self) -> str:
        counts = _counted({"greeting": self.greetings, "lore entry": self.lore, "message": self.messages})
        what = f"the {_NOUNS[self.kind]} {self.name} ({', '.join([self.key, *counts])})"
        return f"Imported {what}." if self.new else f"You already have {what}."


@dataclass(frozen=True)
class Skipped:
    file: str
    reason: str


@dataclass
class Report:
    items: list[Imported] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        """One thing as itself; several as a cast, with their sums."""
        items = [item.to_json() for item in self.items]
        several = {
            "kind": "cast",
            "name": ", ".join(item.name for item in self.items if item.kind == "card"),
            **{count: sum(item[count] for item in items) for count in ("greetings", "lore", "messages")},
            "items": items,
        }
        alone = len(items) == 1 and self.items[0].kind != "persona"
        notes = {"skipped": list(map(asdict, self.skipped)), "warnings": self.warnings}
        return (items[0] if alone else several) | notes

    def __str__(self) -> str:
        return "\n".join(self.rows())

    def rows(self) -> list[str]:
        rows = list(map(str, self.items))
        if len(rows) > 5:
            new = _counted(Counter(_NOUNS[item.kind] for item in self.items if item.new))
            old = sum(not item.new for item in self.items)
            rows = [f"Imported {', '.join(new) or 'nothing new'}." + f" You already had {old}." * bool(old)]
        return [*rows, *self.warnings, *(f"Skipped {s.file}: {s.reason}" for s in self.skipped)]


def _counted(counts: dict[str, int]) -> list[str]:
    return [
        f"{count:,} {noun if count == 1 else noun.replace('entry', 'entrie') + 's'}"
        for noun, count in counts.items()
        if count
    ]
