"""Where the prior would put a stored example if it were not stored.

Each example is solved on its own shortlist, as a query is, so its cost does not grow with the project.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from intently.quality.examples import LabelledExample, wording
from intently_models.arrays import Floats
from intently_models.engine import Options, ProjectIndex
from intently_models.engine.decision import weigh
from intently_models.engine.shortlist import Entry, gather, retrieve

NEIGHBOURS = 8  # of each class
EVIDENCE = 3
_OPTIONS = Options(retriever="faiss")


@dataclass(frozen=True, slots=True)
class Placement:
    example: LabelledExample
    rival: str | None  # the label that fits best beside its own
    lead: float  # of the rival's prior over its own label's
    pull: float  # how much nearer it is to the rival's centre than to that of the rest of its class
    nearest: list[tuple[str | None, str, float]]  # label, text and cosine: the rival's, then its own label's


class LeaveOneOut:
    """The index must not change."""

    def __init__(self, index: ProjectIndex, shortlist_size: int) -> None:
        self._index = index
        self._shortlist_size = shortlist_size
        self._sums: dict[str | None, Floats] = {}
        self.typicality: dict[int, float] = {}  # each example's cosine with the rest of its class
        for entry in index.classes.values():
            self._sums[entry.stored.name] = total = entry.vectors.sum(axis=0)
            rest = total - entry.example_vectors
            cosines = (rest * entry.example_vectors).sum(axis=1) / np.linalg.norm(rest, axis=1).clip(1e-6)
            self.typicality.update(zip(entry.stored.examples, cosines.tolist(), strict=True))

    def place(self, examples: Sequence[LabelledExample]) -> list[Placement]:
        """It runs on an inference thread. An example with nothing to compare it to gets none."""
        return [placement for example in examples if (placement := self._place(example))]

    def _place(self, example: LabelledExample) -> Placement | None:
        index = self._index
        query = index.encodings.load([example.text])[example.text]
        entries: dict[str | None, Entry] = {}
        for entry in retrieve(index, query, _OPTIONS, self._shortlist_size).entries:
            label = entry.owner.name if entry.owner else None
            rest = _nearest_but(entry, example.text if label == example.label else None)
            if rest.examples or rest.descriptors:
                entries[label] = rest
        if len(entries) < 2 or example.label not in entries:
            return None

        evidence = weigh(index.model.runtime, query, gather(index, list(entries.values())))
        priors = dict(zip(entries, evidence.prior.tolist(), strict=True))
        own = priors.pop(example.label)
        rival = max(priors, key=lambda label: priors[label])
        pull = 0.0  # out-of-scope examples have no centre
        if rival is not None and example.label is not None:
            centre = self._sums[rival]
            pull = float(query.vector @ centre / np.linalg.norm(centre)) - self.typicality[example.id]
        nearest = [
            (label, text, cosine)
            for label, count in ((rival, EVIDENCE), (example.label, 1))
            for text, cosine in zip(
                entries[label].examples[:count], entries[label].similarities, strict=False
            )
        ]
        return Placement(example, rival, priors[rival] - own, pull, nearest)


def _nearest_but(entry: Entry, left_out: str | None) -> Entry:
    rows = list(range(len(entry.examples)))
    if left_out is not None:
        own = wording(left_out)
        rows = [row for row in rows if wording(entry.examples[row]) != own]
    rows = rows[:NEIGHBOURS]
    return replace(
        entry,
        examples=[entry.examples[row] for row in rows],
        similarities=[entry.similarities[row] for row in rows],
    )
