"""A project's content as plain values."""

from dataclasses import dataclass, field
from typing import Any

from intently_models.runtime import descriptors


def stand_ins(name: str, description: str | None, *, has_examples: bool) -> list[str]:
    """The texts that are matched beside a class's examples. A class is never left with no text at all."""
    return descriptors(name, description) or ([] if has_examples else [name])


@dataclass(slots=True)
class StoredClass:
    id: int
    name: str
    description: str | None
    threshold: float | None
    metadata: Any
    examples: dict[int, str] = field(default_factory=dict)  # by id, in the order of the ids

    def stand_ins(self) -> list[str]:
        return stand_ins(self.name, self.description, has_examples=bool(self.examples))

    def texts(self) -> list[str]:
        return [*self.examples.values(), *self.stand_ins()]


@dataclass
class Contents:
    """All that a project holds, or the part of it that has changed."""

    classes: list[StoredClass] = field(default_factory=list)
    out_of_scope: dict[int, str] = field(default_factory=dict)
    removed_classes: set[int] = field(default_factory=set)
    removed_out_of_scope: set[int] = field(default_factory=set)

    def texts(self) -> list[str]:
        """Each text that needs an encoding, once."""
        in_classes = (text for stored in self.classes for text in stored.texts())
        return list(dict.fromkeys([*in_classes, *self.out_of_scope.values()]))
