from typing import Literal

from intently.schemas.classes import Example
from intently.schemas.common import Output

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


class Conflicts(Output):
    items: list[ConflictItem]
    """Duplicates, mislabelled examples, overlaps, then small classes; the worst of each kind first."""
    total: int
    counts: dict[ConflictKind, int]
    """Of every kind, whichever was asked for."""
    warnings: list[str]
