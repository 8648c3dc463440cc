"""Edits as a user reads them: by names and texts, not by ids."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable
from typing import TypeVar, get_args

import sqlalchemy as sa

from intently.schemas.history import (
    Change,
    ClassDiff,
    ClassValues,
    Diff,
    ExampleDiff,
    ExampleValues,
    SettingDiff,
)
from intently.store import history
from intently.store.edits import ClassRow, Edits, ExampleRow
from intently.store.projects import Project
from intently.store.snapshot import class_rows

V = TypeVar("V")
Pair = tuple[V | None, V | None]


def describe(connection: sa.Connection, project: Project, edits: Edits, end: int, limit: int | None) -> Diff:
    """The edits lead to the revision `end`, by whose names their classes are known."""
    used = {
        row.class_id for pair in edits.examples.values() for row in pair if row and row.class_id is not None
    }
    back = history.edits_between(connection, project, project.revision, end, [history.CLASS])
    rows = back.classes.applied_to(class_rows(connection, project.id, used))
    rows |= {key: row for key, (old, new) in edits.classes.items() if (row := new or old)}

    def labelled(row: ExampleRow | None) -> tuple[str, str | None] | None:
        return row and (row.text, None if row.class_id is None else rows[row.class_id].name)

    classes = _by_value((edits.classes[key] for key in sorted(edits.classes)), lambda row: row.name)
    pairs = (edits.examples[key] for key in sorted(edits.examples))
    example_pairs = [(labelled(old), labelled(new)) for old, new in pairs]
    examples = _by_value(example_pairs, lambda values: values)
    return Diff(
        classes=[
            ClassDiff(change=_change(old, new), name=row.name, old=_class_values(old), new=_class_values(new))
            for old, new in classes[:limit]
            if (row := new or old)
        ],
        examples=[
            ExampleDiff(change=_change(old, new), old=_example_values(old), new=_example_values(new))
            for old, new in examples[:limit]
        ],
        settings=[
            SettingDiff(name=name.removesuffix("_id"), old=old, new=new)
            for name, (old, new) in edits.settings.items()
        ],
        classes_total=len(classes),
        examples_total=len(examples),
        class_counts=_counts(classes),
        example_counts=_counts(examples),
        reordered=_reordered(edits.classes.values()) + _reordered(example_pairs),
    )


def _counts(pairs: Iterable[Pair[V]]) -> dict[Change, int]:
    counts = Counter(_change(old, new) for old, new in pairs)
    return {change: counts[change] for change in get_args(Change)}


def _reordered(pairs: Collection[Pair[V]]) -> int:
    return len({old for old, new in pairs if new is None} & {new for old, new in pairs if old is None})


def _by_value(edits: Iterable[Pair[V]], identity: Callable[[V], Hashable]) -> list[Pair[V]]:
    """A row that was removed and added again is one row, and no change if its values are the same."""
    pairs = list(edits)
    removed = {identity(old): old for old, new in pairs if old is not None and new is None}
    added = {identity(new) for old, new in pairs if old is None and new is not None}
    merged = [
        (removed.get(identity(new)) if old is None and new is not None else old, new)
        for old, new in pairs
        if not (new is None and old is not None and identity(old) in added)
    ]
    return [(old, new) for old, new in merged if old != new]


def _change(old: object, new: object) -> Change:
    return "added" if old is None else "removed" if new is None else "changed"


def _class_values(row: ClassRow | None) -> ClassValues | None:
    return row and ClassValues.model_construct(name=row.name, **row.fields())


def _example_values(values: tuple[str, str | None] | None) -> ExampleValues | None:
    return values and ExampleValues(text=values[0], label=values[1])
