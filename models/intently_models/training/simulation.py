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
    Query,
    Retriever,
    StoredClass,
)
from intently_models.engine.retrieval import retrieve
from intently_models.network import Network
from intently_models.onnx.export import export
from intently_models.runtime import Runtime
from intently_models.runtime.prepared import write_receipt
from intently_models.scoring.head import ASKS, NEGATES, NEITHER, Evidence
from intently_models.text.segments import Span
from intently_models.training.domains import Domain, Intent

SAME_MEANING = 0.68  # classes of two domains whose centres are this alike are not each other's negatives


class Serving(NamedTuple):
    """How a project's queries are answered, apart from its model."""

    engine: Engine = Engine()
    retriever: Retriever = "faiss"
    multi_label: bool = False


class Question(NamedTuple):
    """A query whose answer is known. A label is a class's place in its domain."""

    query: Query
    asked: Sequence[int] = ()
    negated: Sequence[int] = ()
    spans: Sequence[tuple[int, Span]] = ()  # where in the text each label is asked for or negated
    is_whole: bool = False  # it is about one thing throughout, so that no part of it says more than the whole


class Trial(NamedTuple):
    """A question as the head meets it. The arrays are of the classes that were scored."""

    evidence: Evidence
    outcome: int  # ASKS, NEGATES or NEITHER
    is_whole: bool
    right: Floats  # [n_class]: 1 for each that it would be right to choose
    asked: Floats  # [n_reading, n_class]
    negated: Floats  # [n_class]


class ExportedModel:
    """A network as it would be served, with the texts that it has encoded."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime, self.encodings = runtime, MemoryEncodings(runtime)
        self._centres: dict[Intent, Floats] = {}

    @classmethod
    def of(cls, network: Network) -> "ExportedModel":
        with tempfile.TemporaryDirectory() as folder:
            export(network, Path(folder))
            write_receipt(Path(folder), network.manifest.name)
            return cls(Runtime(Path(folder)))

    def centres(self, intents: Sequence[Intent]) -> Floats:
        new = [intent for intent in intents if intent not in self._centres]
        self.encodings.load(sorted({text for intent in new for text in intent.texts}, key=len))
        for intent in new:
            mean = self.encodings.vectors(intent.texts).mean(0, np.float32)
            self._centres[intent] = mean / np.linalg.norm(mean)
        return np.array([self._centres[intent] for intent in intents])

    def unlike(
        self, intents: Sequence[Intent], others: Sequence[Intent], limit: float = SAME_MEANING
    ) -> list[Intent]:
        """Those that mean something else than all the others, the nearest first."""
        if not intents:
            return []
        cosines = (self.centres(intents) @ self.centres(others).T).max(1)
        return [intents[place] for place in np.argsort(-cosines, kind="stable") if cosines[place] < limit]


class SimulatedProject:
    """A domain's classes under a model."""

    def __init__(self, model: ExportedModel, domain: Domain, serving: Serving | None = None) -> None:
        self.engine, retriever, multi_label = serving or Serving()
        ids = count()
        classes = [
            StoredClass(
                label,
                # Made-up classes may share a name, or have none. Spaces after one say nothing.
                intent.name + " " * label,
                intent.description,
                examples={next(ids): text for text in dict.fromkeys(intent.examples)},
            )
            for label, intent in enumerate(domain.intents)
        ]
        self.index = ProjectIndex.build(
            Model(model.runtime.manifest.name, model.runtime),
            model.encodings,
            ProjectState(name=domain.name, retriever=retriever, multi_label=multi_label),
            Contents(classes, {next(ids): text for text in dict.fromkeys(domain.out_of_scope)}),
        )

    def trials(self, questions: Sequence[Question], left_out: Set[int] = frozenset()) -> list[Trial]:
        """At least one class must be left."""
        engine, options, trials = self.engine, Options(left_out=left_out), []
        messages = engine.read(self.index.model, [question.query for question in questions])
        for question, message in zip(questions, messages, strict=True):
            shortlist = retrieve(self.index, message, options, engine.shortlist_size)
            scores, evidence = engine.compare(self.index, message, shortlist)
            labels = np.array([column.owner.id if column.owner else -1 for column in scores.columns])
            asked = np.zeros(evidence.logits.shape, np.float32)
            for row, reading in enumerate(message.readings):
                start, end = reading.span or (0, 0)
                own = [
                    label for label, (first, last) in question.spans if min(end, last) - max(start, first) > 1
                ]
                asked[row] = np.isin(labels, [label for label in own if label in question.asked])
            outcome = ASKS if question.asked else NEGATES if question.negated else NEITHER
            right, negated = np.isin(labels, question.asked or [-1]), np.isin(labels, question.negated)
            trials.append(
                Trial(
                    evidence,
                    outcome,
                    question.is_whole,
                    right.astype(np.float32),
                    asked,
                    negated.astype(np.float32),
                )
            )
        return trials

    def confidences(self, texts: Sequence[str]) -> list[dict[int, float]]:
        """The whole rankings that a user would get, by label."""
        outcomes = self.engine.classify(self.index, Options(top_k=self.engine.shortlist_size), texts)
        labels = self.index.ids_by_name
        return [{labels[one.label]: one.confidence for one in outcome.answer.ranking} for outcome in outcomes]
