"""Where the ridge would put a stored example if it were not stored.

Each example is solved on its own shortlist, as a query is, so its cost does not grow with the project.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from intently.quality.examples import LabelledExample
from intently.text import wording
from intently_models.arrays import Floats
from intently_models.engine import ProjectIndex
from intently_models.engine.retrieval import nearest_out_of_scope, nearest_texts, search
from intently_models.engine.support import Column, Solution, Support
from intently_models.runtime import Encoding

NEIGHBOURS = 8  # of each class
EVIDENCE = 3


@dataclass(frozen=True, slots=True)
class Placement:
    example: LabelledExample
    rival: str | None  # the label that fits best beside its own
    lead: float  # of the rival's score over its own label's
    pull: float  # how much nearer it is to the rival's centre than to that of the rest of its class
    nearest: list[tuple[str | None, str, float]]  # label, text and cosine: the rival's, then its own label's


class LeaveOneOut:
    """The index must not change."""

    def __init__(self, index: ProjectIndex, shortlist_size: int) -> None:
        self._index = index
        self._shortlist_size = shortlist_size
        self._sums: dict[str | None, Floats] = {}
        self.typicality: dict[int, float] = {}  # each example's cosine with the rest of its class
        for stored, _, rows in index.with_vectors([entry.stored for entry in index.classes.values()]):
            vectors = rows.astype(np.float32)
            self._sums[stored.name] = total = vectors.sum(axis=0)
            examples = vectors[: len(stored.examples)]
            rest = total - examples
            cosines = (rest * examples).sum(axis=1) / np.linalg.norm(rest, axis=1).clip(1e-6)
            self.typicality.update(zip(stored.examples, cosines.tolist(), strict=True))

    def place(self, examples: Sequence[LabelledExample]) -> list[Placement]:
        """It runs on an inference thread. An example with nothing to compare it to gets none."""
        return [placement for example in examples if (placement := self._place(example))]

    def _place(self, example: LabelledExample) -> Placement | None:
        index, runtime = self._index, self._index.model.runtime
        query = index.encodings.load([example.text])[example.text]
        columns = self._columns(example, query)
        if len(columns) < 2 or example.label not in columns:
            return None

        support = Support(list(columns.values()), index.encodings, runtime)
        solution = Solution(support, index.sample.fit(index.encodings, runtime).spec)
        prediction = solution.predict(runtime.format.features([query]))
        scores = dict(zip(columns, prediction.scores[0].tolist(), strict=True))
        own = scores.pop(example.label)
        rival = max(scores, key=lambda label: scores[label])
        pull = 0.0  # out-of-scope examples have no centre
        if rival is not None and example.label is not None:
            centre = self._sums[rival]
            pull = float(query.vector @ centre / np.linalg.norm(centre)) - self.typicality[example.id]
        cosines = dict(zip(support.texts, prediction.cosines[0].tolist(), strict=True))
        nearest = [
            (label, text, cosines[text])
            for label, count in ((rival, EVIDENCE), (example.label, 1))
            for text in sorted(columns[label].examples, key=cosines.__getitem__, reverse=True)[:count]
        ]
        return Placement(example, rival, scores[rival] - own, pull, nearest)

    def _columns(self, example: LabelledExample, query: Encoding) -> dict[str | None, Column]:
        """By label. Its own label is among them, without any copy of it."""
        index = self._index
        ids = [key for key, _ in search(index, query, "faiss", self._shortlist_size, None)]
        classes = [index.classes[key] for key in (*index.holders.get(example.text, ()), *ids)]
        columns: dict[str | None, Column] = {
            indexed.stored.name: nearest_texts(index, indexed, [query], NEIGHBOURS + 1) for indexed in classes
        }
        if index.out_of_scope:
            columns[None] = nearest_out_of_scope(index, query, NEIGHBOURS)
        if own := columns.get(example.label):
            others = [text for text in own.examples if wording(text) != wording(example.text)]
            columns[example.label] = own._replace(examples=others)
        return {label: column for label, column in columns.items() if column.examples or column.descriptors}
