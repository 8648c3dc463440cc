"""A text's way to its answer: encode, retrieve, gather, score, decide. Each step returns a value."""

from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter

from intently_models.arrays import Floats
from intently_models.engine.answer import Answer, Options
from intently_models.engine.decision import Scores, calibrate, decide, weigh
from intently_models.engine.explanation import explain
from intently_models.engine.index import ProjectIndex
from intently_models.engine.shortlist import Shortlist, gather, retrieve
from intently_models.runtime import Candidate, Encoding
from intently_models.scoring.signals import Evidence

SHORTLIST_SIZE = 10
SUPPORT_SIZE = 3  # of a class's nearest examples, for the matcher, whose cost is quadratic in them


@dataclass(frozen=True, slots=True)
class Comparison:
    """A query against its shortlist, before any calibration."""

    shortlist: Shortlist
    candidates: list[Candidate]  # one for each entry
    evidence: Evidence | None  # none if there was no class to score
    seconds: dict[str, float]  # by stage


@dataclass(frozen=True, slots=True)
class Outcome:
    """An answer, with what its observers need."""

    text: str
    vector: Floats
    answer: Answer
    seconds: dict[str, float]  # by stage


@dataclass(frozen=True)
class Engine:
    """It holds no state, so any thread may use it, with any index."""

    shortlist_size: int = SHORTLIST_SIZE
    support_size: int = SUPPORT_SIZE

    def classify(self, index: ProjectIndex, options: Options, texts: Sequence[str]) -> list[Outcome]:
        """Each text gets the answer that it would get alone. The texts must be clean and not blank."""
        started = perf_counter()
        queries = index.model.runtime.encode(texts)
        seconds = (perf_counter() - started) / max(1, len(texts))
        return [self.answer(index, options, query, seconds) for query in queries]

    def answer(
        self, index: ProjectIndex, options: Options, query: Encoding, encode_seconds: float = 0
    ) -> Outcome:
        """For a text that the index's model has encoded."""
        runtime, compared = index.model.runtime, self.compare(index, options, query)
        started = perf_counter()
        scores: Scores | None = None
        if compared.evidence:
            scores = calibrate(runtime, query, compared.candidates, compared.evidence)
        answer = decide(index.model, query, compared.shortlist, scores, options)
        seconds = {"encode": encode_seconds, **compared.seconds, "decide": perf_counter() - started}
        if options.explain and scores:
            support = self._support(compared.candidates)
            answer = explain(runtime, query, compared.shortlist, support, scores, answer)
        return Outcome(query.text, query.vector, answer, seconds)

    def compare(self, index: ProjectIndex, options: Options, query: Encoding) -> Comparison:
        """The steps that need no calibration, which is therefore fitted on their result."""
        runtime, started = index.model.runtime, perf_counter()
        shortlist = retrieve(index, query, options, self.shortlist_size)
        retrieved = perf_counter()
        candidates = gather(index, shortlist.entries)
        gathered = perf_counter()
        seconds = {"retrieve": retrieved - started, "gather": gathered - retrieved}
        if not candidates:
            return Comparison(shortlist, candidates, None, seconds)
        matcher = runtime.match(query, self._support(candidates))
        matched = perf_counter()
        evidence = weigh(runtime, query, candidates, matcher)
        seconds |= {"matcher": matched - gathered, "prior": perf_counter() - matched}
        return Comparison(shortlist, candidates, evidence, seconds)

    def _support(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        return [Candidate(one.examples[: self.support_size], one.descriptors) for one in candidates]
