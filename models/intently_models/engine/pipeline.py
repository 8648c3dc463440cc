"""A query's way to its answer. Each step takes values and returns one, and none calls an earlier step."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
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
from intently_models.scoring.head import Evidence, Judgement
from intently_models.text.query import Query

SHORTLIST_SIZE = 10
GROUP_SIZE = 32  # messages that take each step together. Each may hold a megabyte, for a ridge of its own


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
        groups = (messages[start : start + GROUP_SIZE] for start in range(0, len(messages), GROUP_SIZE))
        return [outcome for group in groups for outcome in self._answer(index, options, group, seconds)]

    def read(self, model: Model, queries: Sequence[str | Query]) -> list[Message]:
        return read(model.runtime, [Query(query) if isinstance(query, str) else query for query in queries])

    def answer(
        self, index: ProjectIndex, options: Options, message: Message, encode_seconds: float = 0
    ) -> Outcome:
        """For a query that the index's model has read."""
        return self._answer(index, options, [message], encode_seconds)[0]

    def compare(self, index: ProjectIndex, message: Message, shortlist: Shortlist) -> Comparison:
        return self._compare(index, [message], [shortlist], _Clock(0, 1))[0]

    def _answer(
        self, index: ProjectIndex, options: Options, messages: Sequence[Message], encode_seconds: float
    ) -> list[Outcome]:
        clock = _Clock(encode_seconds, len(messages))
        shortlists = [retrieve(index, message, options, self.shortlist_size) for message in messages]
        clock.end("retrieve")
        scored = [bool(shortlist.columns) for shortlist in shortlists]
        comparisons = self._compare(
            index, list(compress(messages, scored)), list(compress(shortlists, scored)), clock
        )
        if (head := index.model.runtime.head) is None:
            raise ModelError("The model has no head: its training did not finish.")
        judged = zip(comparisons, head.judge_each([one.evidence for one in comparisons]), strict=True)
        answers = [
            self._decide(index, options, message, shortlist, *next(judged))
            if shortlist.columns
            else no_classes(index.model, message, shortlist, options)
            for message, shortlist in zip(messages, shortlists, strict=True)
        ]
        clock.end("decide")
        wholes = (message.readings[0].encoding for message in messages)
        return [
            Outcome(whole.text, whole.vector, answer, clock.seconds)
            for whole, answer in zip(wholes, answers, strict=True)
        ]

    def _compare(
        self,
        index: ProjectIndex,
        messages: Sequence[Message],
        shortlists: Sequence[Shortlist],
        clock: "_Clock",
    ) -> list[Comparison]:
        scores = list(regress(index, messages, shortlists, self.shortlist_size))
        clock.end("prior")
        matches = match(index, messages, scores, self._shots(index) * self.uses_matcher)
        clock.end("matcher")
        return list(map(Comparison, scores, map(collect, messages, scores, matches)))

    def _decide(
        self,
        index: ProjectIndex,
        options: Options,
        message: Message,
        shortlist: Shortlist,
        comparison: Comparison,
        judgement: Judgement,
    ) -> Answer:
        runtime, (scores, evidence) = index.model.runtime, comparison
        chances = probabilities(judgement, evidence, scores, shortlist, runtime.manifest.out_of_scope_share)
        answer = decode(index.model, message, shortlist, scores, chances, options)
        if options.explain:
            return explain(index, message, options, scores, chances, answer, self._shots(index))
        return answer

    def _shots(self, index: ProjectIndex) -> int:
        return self.support_size or index.model.runtime.manifest.matcher.shots


class _Clock:
    """Each message's share of the time."""

    def __init__(self, encode_seconds: float, n_message: int) -> None:
        self._n_message = n_message
        self.seconds, self._started = {"encode": encode_seconds}, perf_counter()

    def end(self, stage: str) -> None:
        started, self._started = self._started, perf_counter()
        self.seconds[stage] = (self._started - started) / self._n_message
