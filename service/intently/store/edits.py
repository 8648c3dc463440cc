"""A change to a project as plain values: each row that it touches, before and after."""

from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, Self, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class ExampleRow(NamedTuple):
    class_id: int | None  # null is out of scope
    text: str


class ClassRow(NamedTuple):
    name: str
    description: str | None
    threshold: float | None
    metadata: str | None  # as JSON, in which 1 and true differ


class RowEdits(dict[K, tuple[V | None, V | None]], Generic[K, V]):
    """By key, the old value and the new. None is no row."""

    def note(self, key: K, old: V | None, new: V | None) -> None:
        """After what is noted already."""
        first = self[key][0] if key in self else old
        if first == new:
            self.pop(key, None)
        else:
            self[key] = first, new

    def reversed(self) -> Self:
        return type(self)({key: (new, old) for key, (old, new) in self.items()})

    def applied_to(self, rows: dict[K, V]) -> dict[K, V]:
        after = rows | {key: new for key, (_, new) in self.items()}
        return {key: row for key, row in after.items() if row is not None}


@dataclass
class Edits:
    classes: RowEdits[int, ClassRow] = field(default_factory=RowEdits)
    examples: RowEdits[int, ExampleRow] = field(default_factory=RowEdits)
    settings: RowEdits[str, Any] = field(default_factory=RowEdits)  # here None is a value

    def reversed(self) -> "Edits":
        return Edits(self.classes.reversed(), self.examples.reversed(), self.settings.reversed())

    def drops_text(self) -> bool:
        return any(old is not None for rows in (self.classes, self.examples) for old, _ in rows.values())

    def summary(self) -> str:
        """It names no class and no text, so it needs no erasing."""
        parts = []
        for rows, one, many in ((self.classes, "class", "classes"), (self.examples, "example", "examples")):
            verbs = [
                "added" if old is None else "removed" if new is None else "changed"
                for old, new in rows.values()
            ]
            for verb in ("added", "changed", "removed"):
                if count := verbs.count(verb):
                    parts.append(f"{verb} {count:,} {one if count == 1 else many}")
        if self.settings:
            parts.append(f"set {', '.join(name.removesuffix('_id') for name in self.settings)}")
        return ", ".join(parts).capitalize()
