"""Putting labelled text to a model in memory, through the engine that serves."""

import tempfile
from collections.abc import Sequence, Set
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from intently_models.arrays import Floats
from intently_models.engine import (
    Contents,
    Engine,
    MemoryEncodings,
    Model,
    Options,
    ProjectIndex,
    ProjectState,
    Retriever,
    StoredClass,
)
from intently_models.network import Network
from intently_models.onnx.export import export
from intently_models.runtime import Runtime
from intently_models.runtime.prepared import write_receipt
from intently_models.scoring.signals import Evidence
from intently_models.training.domains import Domain, Intent
from intently_models.training.episodes import ABSENT


class Serving(NamedTuple):
    """How a project's queries are answered, apart from its model."""

    engine: Engine = Engine()
    retriever: Retriever = "faiss"


class Sample(NamedTuple):
    """One query with a known answer, as the calibration is fitted on it."""

    evidence: Evidence
    may_win: list[bool]  # for each entry of the shortlist; out-of-scope examples may not
    target: int  # the right class's place on the shortlist, or ABSENT
    in_scope: bool


class ExportedModel:
    """A network as it would be served, with the texts that it has encoded."""

    def __init__(self, network: Network) -> None:
        with tempfile.TemporaryDirectory() as folder:
            export(network, Path(folder))
            write_receipt(Path(folder), network.manifest.name)
            self.runtime = Runtime(Path(folder))
        self.encodings = MemoryEncodings(self.runtime)

    def centres(self, intents: Sequence[Intent]) -> Floats:
        means = np.array([self.encodings.vectors(intent.texts).mean(0, np.float32) for intent in intents])
        return np.asarray(means / np.linalg.norm(means, axis=1, keepdims=True))


class SimulatedProject:
    """A domain's classes under a model. A label is a class's place in the domain."""

    def __init__(self, model: ExportedModel, domain: Domain, serving: Serving | None = None) -> None:
        self._engine, retriever = serving or Serving()
        ids = count()
        classes = [
            StoredClass(label, one.name, one.description, examples={next(ids): text for text in one.examples})
            for label, one in enumerate(domain.intents)
        ]
        self.index = ProjectIndex.build(
            Model(model.runtime.manifest.name, model.runtime),
            model.encodings,
            ProjectState(name=domain.name, retriever=retriever),
            Contents(classes, {next(ids): text for text in dict.fromkeys(domain.out_of_scope)}),
        )

    def sample(self, text: str, label: int | None, left_out: Set[int] = frozenset()) -> Sample:
        """No label is out of scope. At least one class must be left."""
        query = self.index.encodings.load([text])[text]
        compared = self._engine.scorer(self.index, Options(left_out=left_out)).compare(query)
        labels = [entry.owner.id if entry.owner else ABSENT for entry in compared.shortlist.entries]
        target = labels.index(label) if label is not None and label in labels else ABSENT
        return Sample(compared.evidence, [one != ABSENT for one in labels], target, label is not None)

    def confidences(self, text: str) -> dict[str, float]:
        """The whole ranking that a user would get, by class name, on the model's own scale."""
        options = Options(top_k=self._engine.shortlist_size)
        [outcome] = self._engine.classify(self.index, options, [text])
        return {ranked.label: self.index.scaling.undo(ranked.confidence) for ranked in outcome.answer.ranking}


def accuracy(samples: Sequence[Sample], scores: Sequence[Floats]) -> float:
    """The share of the in-scope samples whose highest score is on the right class."""
    pairs = zip(samples, scores, strict=True)
    return float(np.mean([ranks.argmax() == sample.target for sample, ranks in pairs if sample.in_scope]))
