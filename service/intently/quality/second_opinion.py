"""Where the prior would put a stored example if it were not stored.

Each example is solved on its own shortlist, as a query is, so its cost does not grow with the project.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from intently.classify.project_index import ProjectIndex, Vectors
from intently.classify.shortlist import make_shortlist
from intently.encodings import Encodings
from intently.quality.stored import Stored, wording
from intently.schemas.classify import Options
from intently.settings import Settings
from intently_models import prior
from intently_models.encoding import stack_heads

NEIGHBOURS = 8  # of each class
EVIDENCE = 3
_OPTIONS = Options(retriever="faiss")


@dataclass(frozen=True, slots=True)
class Opinion:
    example: Stored
    rival: str | None  # the label that fits best beside its own
    lead: float  # of the rival's prior over its own label's
    pull: float  # how much nearer it is to the rival's centre than to that of the rest of its class
    nearest: list[tuple[str | None, str, float]]  # label, text and cosine: the rival's, then its own label's


class SecondOpinion:
    """The index must not change."""

    def __init__(self, index: ProjectIndex, encodings: Encodings, settings: Settings) -> None:
        self._index = index
        self._encodings = encodings
        self._settings = settings
        self._sums: dict[str | None, Vectors] = {}
        self.typicality: dict[int, float] = {}  # each example's cosine with the rest of its class
        for entry in index.classes.values():
            self._sums[entry.stored.name] = total = entry.vectors.sum(axis=0)
            rest = total - entry.example_vectors
            cosines = (rest * entry.example_vectors).sum(axis=1) / np.linalg.norm(rest, axis=1).clip(1e-6)
            self.typicality.update(zip(entry.stored.examples, cosines.tolist(), strict=True))

    def on(self, examples: Sequence[Stored]) -> list[Opinion]:
        """It runs on an inference thread. An example with nothing to compare it to gets no opinion."""
        return [opinion for example in examples if (opinion := self._on(example))]

    def _on(self, example: Stored) -> Opinion | None:
        index, model = self._index, self._index.model
        query = self._encodings.load(index.project.id, model, [example.text])[example.text]
        own_wording = wording(example.text)
        groups: dict[str | None, list[str]] = {}
        near: dict[str | None, list[tuple[str | None, str, float]]] = {}
        for entry in make_shortlist(index, query, _OPTIONS, self._settings).entries:
            label = entry.owner.name if entry.owner else None
            near[label] = [
                (label, text, cosine)
                for text, cosine in zip(entry.examples, entry.similarities, strict=True)
                if label != example.label or wording(text) != own_wording
            ][:NEIGHBOURS]
            if texts := [*(text for _, text, _ in near[label]), *entry.stand_ins]:
                groups[label] = texts
        if len(groups) < 2 or example.label not in groups:
            return None

        texts = [text for group in groups.values() for text in group]
        support = self._encodings.load(index.project.id, model, texts)
        spec = model.runtime.manifest.prior
        features = prior.features(stack_heads([query, *(support[text] for text in texts)]), spec)
        sizes = np.array([len(group) for group in groups.values()])
        weights, _ = prior.solve(features @ features.T, sizes, spec)
        priors = dict(zip(groups, np.add.reduceat(weights, sizes.cumsum() - sizes).tolist(), strict=True))

        own = priors.pop(example.label)
        rival = max(priors, key=lambda label: priors[label])
        pull = 0.0  # out-of-scope examples have no centre
        if rival is not None and example.label is not None:
            centre = self._sums[rival]
            pull = float(query.vector @ centre / np.linalg.norm(centre)) - self.typicality[example.id]
        nearest = near[rival][:EVIDENCE] + near[example.label][:1]
        return Opinion(example, rival, priors[rival] - own, pull, nearest)
