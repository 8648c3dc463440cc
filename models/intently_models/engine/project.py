"""What the engine knows of a project, as plain values."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from intently_models.scoring.platt import PlattScaling
from intently_models.text.names import descriptors

Retriever = Literal["faiss", "bm25", "hybrid"]


@dataclass(frozen=True, slots=True, kw_only=True)
class ProjectState:
    """Those of a project's settings that change an answer, and the revision at which they hold."""

    name: str = "default"
    revision: int = 0
    threshold: float | None = None
    retriever: Retriever = "faiss"
    multi_label: bool = False  # labels overlap, so each is a yes-or-no decision of its own
    out_of_scope_share: float | None = None  # of the queries; by default, what the model assumes
    confidence_slope: float = 1.0
    confidence_intercept: float = 0.0

    @property
    def scaling(self) -> PlattScaling:
        return PlattScaling(self.confidence_slope, self.confidence_intercept)


@dataclass(slots=True)
class StoredClass:
    id: int
    name: str
    description: str | None = None
    threshold: float | None = None
    metadata: Any = None
    examples: dict[int, str] = field(default_factory=dict)  # by id, in the order of the ids
    group: str | None = None
    patterns: Sequence[str] = ()

    def descriptors(self) -> list[str]:
        return descriptors(self.name, self.description, has_examples=bool(self.examples))

    def texts(self) -> list[str]:
        return [*self.examples.values(), *self.descriptors()]


@dataclass
class Contents:
    """All that a project holds, or the part of it that has changed."""

    classes: list[StoredClass] = field(default_factory=list)
    out_of_scope: dict[int, str] = field(default_factory=dict)
    removed_classes: set[int] = field(default_factory=set)
    removed_out_of_scope: set[int] = field(default_factory=set)
    added_examples: dict[int, dict[int, str]] = field(default_factory=dict)  # to classes that stay otherwise

    def texts(self) -> list[str]:
        """Each text that needs an encoding, once."""
        in_classes = (text for stored in self.classes for text in stored.texts())
        return list(dict.fromkeys([*in_classes, *self.out_of_scope.values()]))
