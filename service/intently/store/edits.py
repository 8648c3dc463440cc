"""A change to a project as plain values: each row that it touches, before and after."""

import json
from collections import namedtuple
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, Self, TypeVar, cast

from intently.schemas.classes import CLASS_FIELDS, fields_of
from intently.schemas.projects import ANSWER_SETTINGS
from intently_models.engine.project import StoredClass

K = TypeVar("K")
V = TypeVar("V")


class ExampleRow(NamedTuple):
    class_id: int | None  # null is out of scope
    text: str


# Stored as JSON text, in which 1 and true differ.
_JSON_FIELDS = {name for name, default in CLASS_FIELDS.items() if name == "metadata" or default is not None}
# The history holds a row as a list, which is shorter where it is older than a field.
_Columns: Any = cast(
    Any, namedtuple("_Columns", ["name", *CLASS_FIELDS], defaults=[None] * len(CLASS_FIELDS))
)


class ClassRow(_Columns):  # type: ignore[misc]
    """A class's name and fields as their columns hold them. A field at its default is null."""

    __slots__ = ()

    @classmethod
    def of(cls, holder: Any) -> Self:
        return cls(holder.name).changed(fields_of(holder))

    def changed(self, values: Mapping[str, Any]) -> Self:
        return type(self)(**self._asdict() | {name: _column(name, value) for name, value in values.items()})

    def fields(self) -> dict[str, Any]:
        return {name: _value(name, column) for name, column in zip(CLASS_FIELDS, self[1:], strict=True)}

    def stored(self, class_id: int) -> StoredClass:
        """Without its examples."""
        return StoredClass(class_id, self.name, **self.fields())


def _column(name: str, value: Any) -> Any:
    if name not in _JSON_FIELDS:
        return value
    return None if value == CLASS_FIELDS[name] else json.dumps(value, ensure_ascii=False)


def _value(name: str, column: Any) -> Any:
    if column is None:
        return CLASS_FIELDS[name]
    return json.loads(column) if name in _JSON_FIELDS else column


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

    def may_change_answers(self) -> bool:
        """Metadata is only handed back, so it does not count."""
        return (
            bool(self.examples)
            or not self.settings.keys().isdisjoint(["model_id", *ANSWER_SETTINGS])
            or any(
                not (old and new) or old._replace(metadata=None) != new._replace(metadata=None)
                for old, new in self.classes.values()
            )
        )

    def changes_patterns(self) -> bool:
        return any(new and new.patterns != (old and old.patterns) for old, new in self.classes.values())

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
