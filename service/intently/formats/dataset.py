"""What every reader returns and every writer takes."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field, make_dataclass
from functools import partial
from typing import Any, Self

from intently.schemas.classes import CLASS_FIELDS, fields_of
from intently_models.engine.project import StoredClass

_Class: Any = make_dataclass(
    "_Class",
    [
        ("name", str),
        ("examples", list[str], field(default_factory=list)),
        *((name, Any, field(default_factory=partial(copy, value))) for name, value in CLASS_FIELDS.items()),
    ],
)


class DatasetClass(_Class):  # type: ignore[misc]
    """A name, its examples, and the fields of a class."""

    name: str
    examples: list[str]

    @classmethod
    def of(cls, stored: StoredClass) -> Self:
        return cls(stored.name, list(stored.examples.values()), **fields_of(stored))


@dataclass(frozen=True)
class Skipped:
    where: str
    why: str


@dataclass
class Dataset:
    """As read from a file, names and texts are valid, normalised, free of repeats and in the file's order."""

    classes: list[DatasetClass] = field(default_factory=list)
    out_of_scope: list[str] = field(default_factory=list)
    # Only the full JSON holds a project's settings. They are fields of `ProjectPatch`.
    settings: dict[str, Any] | None = None
    format: str | None = None
    skipped: list[Skipped] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # The file lists each text's labels, so that a text in several classes is meant to be.
    multi_label: bool = False
    # Why the file seems to be one page of a longer list.
    incomplete: str | None = None
    # Classes whose name reads like "out of scope", while no option says what is meant.
    ambiguous_labels: list[str] = field(default_factory=list)
    # The model of the `Classifier` that saved it: a built-in one's name, or a path.
    model: str | None = None

    def rows(self) -> Iterator[tuple[str, str | None]]:
        """Each text with its label, which is None when it is out of scope."""
        for entry in self.classes:
            for text in entry.examples:
                yield text, entry.name
        for text in self.out_of_scope:
            yield text, None

    def classes_without_rows(self) -> list[str]:
        """Those that need a row of their own. Beside several labels, a group would be that of all of them."""
        return [
            entry.name for entry in self.classes if not entry.examples or (self.multi_label and entry.group)
        ]

    def labels_by_text(self) -> dict[str, list[str]]:
        """Each text once, with all of its labels. One that is only out of scope has none."""
        labels: dict[str, list[str]] = {}
        for text, label in self.rows():
            labels.setdefault(text, []).extend([] if label is None else [label])
        return labels

    def multi_label_rows(self) -> list[tuple[str, list[str]]]:
        """As `labels_by_text`, but a text that is also stored as out of scope comes twice."""
        labelled = [(text, labels) for text, labels in self.labels_by_text().items() if labels]
        return labelled + [(text, []) for text in self.out_of_scope]
