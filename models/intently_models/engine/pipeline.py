"""A query's way to its answer. Each step takes values and returns one, and none calls an earlier step."""

from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import NamedTuple

from intently_models.arrays import Floats
from intently_models.engine.answer import Answer, Options
from intently_models.engine.decoding import decode, no_classes
from intently_models.engine.evidence import collect
from intently_models.engine.explanation import explain
from intently_models.engine.index import ProjectIndex
from intently_models.engine.matching import match
from intently_models.engine.model import Model
from intently_models.engine.probabilities import probabilities
from intently_models.engine.reading import Message, read
from intently_models.engine.regression import Scores, regress
from intently_models.engine.retrieval import Shortlist, retrieve
from intently_models.errors import ModelError
from intently_models.scoring.head import Evidence
from intently_models.text.query import Query

SHORTLIST_SIZE = 10


@dataclass(frozen=True, slots=True)
class Outcome:
    """An answer, with what its observers need."""

    text: str  # with its subject as the first line
    vector: Floats
    answer: Answer
    seconds: dict[str, float]  # by stage


class Comparison(NamedTuple):
    """All that comes before the head, which is therefore trained on it."""

    scores: Scores
    evidence: Evidence


@dataclass(frozen=True)
class Engine:
    """It holds no state, so any thread may use it, with any index."""

    shortlist_size: int = SHORTLIST_SIZE
    support_size: int | None = None  # by default, the model's own
    uses_matcher: bool = True  # off, to measure what it adds

    def classify(
        self, index: ProjectIndex, options: Options, queries: Sequence[str | Query]
    ) -> list[Outcome]:
        """Each gets the answer that it would get alone. Their texts must be clean."""
        started = perf_counter()
        messages = self.read(index.model, queries)
        seconds = (perf_counter() - started) / max(1, len(queries))
        return [self.answer(index, options, message, seconds) for message in messages]

    def read(self, model: Model, queries: Sequence[str | Query]) -> list[Message]:
        return read(model.runtime, [Query(query) if isinstance(query, str) else query for query in queries])

    def answer(
        self, index: ProjectIndex, options: Options, message: Message, encode_seconds: float = 0
    ) -> Outcome:
        """For a query that the index's model has read."""
        runtime, whole, clock = index.model.runtime, message.readings[0].encoding, _Clock(encode_seconds)
        if runtime.head is None:
            raise ModelError("The model has no head: its training did not finish.")
        shortlist = retrieve(index, message, options, self.shortlist_size)
        clock.end("retrieve")
        if not shortlist.columns:
            return Outcome(
                whole.text, whole.vector, no_classes(index.model, message, shortlist, options), clock.seconds
            )
        scores, evidence = self.compare(index, message, shortlist, clock)
        judgement = runtime.head.judge(evidence)
        chances = probabilities(judgement, evidence, scores, shortlist, runtime.manifest.out_of_scope_share)
        answer = decode(index.model, message, shortlist, scores, chances, options)
        clock.end("decide")
        if options.explain:
            answer = explain(index, message, options, scores, chances, answer, self._shots(index))
        return Outcome(whole.text, whole.vector, answer, clock.seconds)

    def compare(
        self, index: ProjectIndex, message: Message, shortlist: Shortlist, clock: "_Clock | None" = None
    ) -> Comparison:
        clock = clock or _Clock(0)
        scores = regress(index, message, shortlist, self.shortlist_size)
        clock.end("prior")
        matches = match(index, message, scores, self._shots(index) * self.uses_matcher)
        clock.end("matcher")
        return Comparison(scores, collect(message, scores, matches))

    def _shots(self, index: ProjectIndex) -> int:
        return self.support_size or index.model.runtime.manifest.matcher.shots


class _Clock:
    def __init__(self, encode_seconds: float) -> None:
        self.seconds, self._started = {"encode": encode_seconds}, perf_counter()

    def end(self, stage: str) -> None:
        started, self._started = self._started, perf_counter()
        self.seconds[stage] = self._started - started
