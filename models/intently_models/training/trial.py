"""Trying a model on labelled text in memory, by the same steps as a served query."""

import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from intently_models.calibration import Evidence
from intently_models.encoding import Encoding, Floats
from intently_models.export import export
from intently_models.network import Network
from intently_models.runtime import NEAREST_EXAMPLES, Candidate, Runtime
from intently_models.runtime.prepared import write_receipt
from intently_models.training.domains import Intent
from intently_models.training.episodes import ABSENT

SHORTLIST_SIZE = 10


class Trial(NamedTuple):
    evidence: Evidence
    target: int  # the right class's place on the shortlist, or ABSENT
    in_scope: bool


class Bench:
    """An exported model, and the texts that it has encoded."""

    def __init__(self, network: Network) -> None:
        with tempfile.TemporaryDirectory() as folder:
            export(network, Path(folder))
            write_receipt(Path(folder), "trial")
            self.runtime = Runtime(Path(folder))
        self._encodings: dict[str, Encoding] = {}

    def encode(self, texts: Sequence[str]) -> list[Encoding]:
        new = [text for text in texts if text not in self._encodings]
        self._encodings.update(zip(new, self.runtime.encode(new), strict=True))
        return [self._encodings[text] for text in texts]

    def vectors(self, texts: Sequence[str]) -> Floats:
        return np.array([one.vector for one in self.encode(texts)], np.float32).reshape(
            -1, self.runtime.dimension
        )

    def centres(self, intents: Sequence[Intent]) -> Floats:
        means = np.array([self.vectors(intent.texts).mean(0) for intent in intents])
        return np.asarray(means / np.linalg.norm(means, axis=1, keepdims=True))


class TrialProject:
    def __init__(self, bench: Bench, intents: Sequence[Intent]) -> None:
        self._bench, self._intents = bench, intents
        self._centres = bench.centres(intents)

    def ask(self, text: str, label: int | None, without: Collection[int] = ()) -> Trial:
        """`label` is the right class's place in the project, and `without` those of classes to ignore."""
        bench = self._bench
        (query,) = bench.encode([text])
        ranking = np.argsort(-(self._centres @ query.vector))[: SHORTLIST_SIZE + len(without)].tolist()
        places = [place for place in ranking if place not in without][:SHORTLIST_SIZE]
        shortlist = []
        for intent in (self._intents[place] for place in places):
            nearest = np.argsort(-(bench.vectors(intent.examples) @ query.vector))[:NEAREST_EXAMPLES]
            examples = bench.encode([intent.examples[place] for place in nearest])
            shortlist.append(Candidate(examples, bench.encode(intent.descriptors)))
        evidence = bench.runtime.weigh(query, shortlist, bench.runtime.match(query, shortlist))
        return Trial(evidence, places.index(label) if label in places else ABSENT, label is not None)


def accuracy(trials: Sequence[Trial], scores: Sequence[Floats]) -> float:
    """The share of the in-scope trials whose highest score is on the right class."""
    pairs = zip(trials, scores, strict=True)
    return float(np.mean([ranks.argmax() == trial.target for trial, ranks in pairs if trial.in_scope]))
