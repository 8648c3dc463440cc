import hashlib
from functools import cached_property
from typing import Annotated, Literal

from pydantic import Field, computed_field
from pydantic_core import to_json

from intently.schemas.classes import Example
from intently.schemas.common import Input, Output

ConflictKind = Literal["duplicate", "mislabelled", "overlap", "too_few"]
CHECKED_EXAMPLES = 10_000


class Neighbour(Example):
    score: float
    """How alike the two texts are, up to 1."""


class ConflictItem(Output):
    kind: ConflictKind
    message: str
    score: float
    """Orders the items of one kind; higher is worse."""
    labels: list[str | None]
    """The classes concerned; null is out of scope. If `mislabelled`: its own, then the one that fits."""
    examples: list[Example]
    """What to move or delete: the copies, the mislabelled one, or those that fit the other class."""
    evidence: list[Neighbour]
    """The stored examples that are nearest to the first of `examples`."""

    @computed_field  # type: ignore[prop-decorator]
    @cached_property
    def id(self) -> str:
        """For dismissing it. It stays the same while its labels, and any one text that it is about, do."""
        labels = self.labels[:1] if self.kind == "mislabelled" else sorted(self.labels, key=str)
        text = self.examples[0].text if self.kind in ("duplicate", "mislabelled") else None
        return hashlib.blake2b(to_json([self.kind, labels, text]), digest_size=12).hexdigest()


ConflictId = Annotated[str, Field(pattern=r"^[0-9a-f]{24}$")]


class Dismissal(Input):
    id: ConflictId


class Conflicts(Output):
    items: list[ConflictItem]
    """Duplicates, mislabelled examples, overlaps, then small classes; the worst of each kind first."""
    total: int
    counts: dict[ConflictKind, int]
    """Of every kind, whichever was asked for, without those that are dismissed."""
    dismissed: int
    warnings: list[str]
