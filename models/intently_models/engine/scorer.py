"""One query's way to scores: retrieve, gather, solve the prior, run the matcher, calibrate."""

from collections import defaultdict
from collections.abc import Hashable, Sequence, Set
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import NamedTuple

from intently_models.engine.answer import Options
from intently_models.engine.decision import Scores, calibrate, contenders, threshold_of, weigh
from intently_models.engine.index import ProjectIndex
from intently_models.engine.rescoring import rescore
from intently_models.engine.shortlist import Shortlist, gather, retrieve
from intently_models.runtime import Candidate, Encoding, Part, Runtime
from intently_models.scoring.signals import Evidence


class NoClasses(Exception):
    """The project has no class that may win."""

    def __init__(self, shortlist: Shortlist) -> None:
        self.shortlist = shortlist


class Comparison(NamedTuple):
    """A text against its shortlist, before any calibration."""

    shortlist: Shortlist
    candidates: list[Candidate]  # one for each entry
    evidence: Evidence


@dataclass
class Scorer:
    """Scores the parts of one query, and keeps the time that each stage took."""

    index: ProjectIndex
    options: Options
    shortlist_size: int
    support_size: int
    uses_matcher: bool = True
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    # A part is often scored twice: to choose it, and then in full.
    _unmatched: dict[Hashable, Comparison] = field(default_factory=dict)
    _matched: dict[Hashable, Comparison] = field(default_factory=dict)

    @property
    def runtime(self) -> Runtime:
        return self.index.model.runtime

    def score(self, part: Part, *, quick: bool = False, left_out: Set[int] = frozenset()) -> Scores:
        """`quick` leaves the matcher out, for choosing among parts."""
        compared = self.compare(part.encoding, quick=quick, left_out=left_out)
        return Scores(
            part, *compared, calibrate(self.runtime, part.encoding, compared.candidates, compared.evidence)
        )

    def compare(
        self, query: Encoding, *, quick: bool = False, left_out: Set[int] = frozenset()
    ) -> Comparison:
        """The steps that need no calibration, which is therefore fitted on their result."""
        key = query, frozenset(left_out)
        if key not in self._unmatched:
            self._unmatched[key] = self._by_prior(query, left_out)
        compared = self._unmatched[key]
        if quick or not self.uses_matcher:
            return compared
        if key not in self._matched:
            self._matched[key] = compared._replace(evidence=self._by_matcher(query, compared))
        return self._matched[key]

    def _by_matcher(self, query: Encoding, compared: Comparison) -> Evidence:
        started, (_, candidates, evidence) = perf_counter(), compared
        if places := contenders(self.runtime, query, evidence):
            match = self.runtime.match(query, self.support([candidates[place] for place in places]))
            evidence = evidence.with_match(*match, places)
        evidence = rescore(self.runtime, query, candidates, evidence)
        if evidence is not compared.evidence:
            self._ended("matcher", started)
        return evidence

    def _by_prior(self, query: Encoding, left_out: Set[int]) -> Comparison:
        options = (
            replace(self.options, left_out=self.options.left_out | left_out) if left_out else self.options
        )
        started = perf_counter()
        shortlist = retrieve(self.index, query, options, self.shortlist_size)
        started = self._ended("retrieve", started)
        if not shortlist.entries:
            raise NoClasses(shortlist)
        candidates = gather(self.index, shortlist.entries)
        started = self._ended("gather", started)
        evidence = weigh(self.runtime, query, candidates)
        self._ended("prior", started)
        return Comparison(shortlist, candidates, evidence)

    def support(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """What the matcher reads of them."""
        return [Candidate(one.examples[: self.support_size], one.descriptors) for one in candidates]

    def threshold(self, scores: Scores) -> float:
        """On the model's scale, as `scores` are."""
        project = scores.shortlist.project
        return scores.shortlist.scaling.undo(
            threshold_of(scores.leading_class, self.index.model, project, self.options)[0]
        )

    def _ended(self, stage: str, started: float) -> float:
        now = perf_counter()
        self.seconds[stage] += now - started
        return now
