"""From a shortlist to the answer: solve the prior, calibrate, rank, and apply the threshold."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from intently_models.engine.answer import (
    DEFAULT_TOP_K,
    Answer,
    Options,
    Ranked,
    Reason,
    ThresholdSource,
)
from intently_models.engine.model import Model
from intently_models.engine.project import ProjectState, StoredClass
from intently_models.engine.shortlist import Shortlist
from intently_models.errors import ModelError
from intently_models.runtime import Candidate, Encoding, Part, Runtime
from intently_models.runtime.encoding import stack_features
from intently_models.scoring import prior
from intently_models.scoring.signals import Evidence, class_signals, query_signals

SIGN_OF_REFUSAL = 0.1  # of the tagger's `declines`
NAMED = 0.15  # the prior or confidence from which a refusal is taken to be about a class
FEWEST_CONTENDERS = 4  # the matcher judges a class against others
VERBATIM_CONFIDENCE = 0.99
CONTESTED_CONFIDENCE = 0.8  # shared by several that store the very text, so that none reaches a threshold


@dataclass(frozen=True, slots=True, eq=False)
class Scores:
    """A stretch of a text against its shortlist. Each array has a value for each entry."""

    part: Part
    shortlist: Shortlist
    candidates: list[Candidate]
    evidence: Evidence
    confidence: NDArray[np.float64]
    declined: StoredClass | None = None
    may_win: bool = True  # not if the text does nothing but decline

    @property
    def leader(self) -> int:
        """The place of the class that ranks first."""
        return self.ranking()[0]

    @property
    def leading_class(self) -> StoredClass:
        return self.owner(self.leader)

    @property
    def leading_confidence(self) -> float:
        return float(self.confidence[self.leader])

    def owner(self, place: int) -> StoredClass:
        owner = self.shortlist.entries[place].owner
        assert owner
        return owner

    def ranking(self) -> list[int]:
        """The places of the classes that may win. A tie goes to the prior, and then to the oldest."""
        rows = zip(
            self.shortlist.entries, self.confidence.tolist(), self.evidence.prior.tolist(), strict=True
        )
        keys = [
            (-share, -prior, entry.owner.id, place)
            for place, (entry, share, prior) in enumerate(rows)
            if entry.owner
        ]
        return [key[-1] for key in sorted(keys)]

    def with_odds(self, factor: float) -> "Scores":
        """With the odds that any of the entries is right multiplied by so much."""
        total = float(self.confidence.sum())
        return replace(self, confidence=self.confidence * factor / (factor * total + 1 - total))


def weigh(runtime: Runtime, query: Encoding, candidates: Sequence[Candidate]) -> Evidence:
    """Solve the prior, and collect all that the calibration looks at but the matcher's verdict."""
    spec, groups = runtime.manifest.prior, [one.texts for one in candidates]
    texts = stack_features([query, *(text for group in groups for text in group)])
    sizes = np.array([len(group) for group in groups])
    similarity = prior.similarities(texts, spec)
    (scores,), (explained,) = prior.solve(similarity, np.eye(len(sizes), dtype="f").repeat(sizes, 0), spec)
    classes = dict.fromkeys(("matcher", "opposed", "compared"), np.zeros(len(scores), np.float32))
    classes["no examples"] = np.array([not one.examples for one in candidates], np.float32)
    return Evidence(
        classes={"prior": scores, **classes, **class_signals(similarity, texts, sizes)},
        query={
            "explained": explained,
            "log explained": math.log(explained + 0.01),
            "matched": 0,
            **query_signals(query.text, runtime.count_tokens(query), texts),
        },
    )


def contenders(runtime: Runtime, query: Encoding, evidence: Evidence) -> list[int]:
    """The places of the classes that the matcher must read: those that could win, or be declined.

    There are none if the prior's lead is clear, and nothing in the query sounds like a refusal.
    """
    spec, priors = runtime.manifest.matcher, evidence.prior.tolist()
    if spec.clear_margin is None:
        return list(range(len(priors)))
    margin = evidence.by_cohesion(spec.clear_margin, spec.subject_margin)
    first, second, *_ = descending = [*sorted(priors, reverse=True), 0.0]  # a lone class's rival is 0
    if first - second >= margin and query.tags.declines < SIGN_OF_REFUSAL:
        return []
    least = min(first - margin, NAMED, *descending[: min(len(priors), FEWEST_CONTENDERS)])
    return [place for place, one in enumerate(priors) if one >= least]


def calibrate(
    runtime: Runtime, query: Encoding, candidates: Sequence[Candidate], evidence: Evidence
) -> NDArray[np.float64]:
    """A class that stores the query's very text wins: its owner has already said where it belongs."""
    if runtime.calibration is None:
        raise ModelError("The model has no calibration: its training did not finish.")
    confidence = runtime.calibration.confidences(evidence)
    if holders := holders_of(runtime, query.text, candidates):
        confidence *= 1 - VERBATIM_CONFIDENCE
        confidence[holders] += contested_share(runtime, len(holders)) if holders[1:] else VERBATIM_CONFIDENCE
    return confidence


def holders_of(runtime: Runtime, text: str, candidates: Sequence[Candidate]) -> list[int]:
    """The places of those that store the text. Its case counts only in models without a tagger."""
    fold = str.casefold if runtime.manifest.tagger else str
    wanted, length = fold(text), len(text)
    return [
        place
        for place, candidate in enumerate(candidates)
        if wanted in [fold(one.text) for one in candidate.examples if len(one.text) == length]
    ]


def contested_share(runtime: Runtime, rivals: int) -> float:
    """For each of several that cannot be told apart: too little for the model's threshold."""
    share = CONTESTED_CONFIDENCE / rivals
    return min(share, 0.9 * runtime.manifest.threshold) if runtime.manifest.tagger else share


def decide(
    model: Model, whole: Encoding, shortlist: Shortlist, scores: Scores | None, options: Options
) -> Answer:
    """No scores mean that there was no class to score."""
    ranked = _reported(scores) if scores else []
    winner, confidence = None, 0.0
    reason: Reason = "no_classes"
    threshold, source = None, None
    if scores:
        first, confidence = ranked[0]
        threshold, source = threshold_of(first, model, shortlist.project, options)
        if scores.may_win and confidence >= threshold:
            winner, reason = first, "match"
        else:
            is_ambiguous = sum(map(scores.confidence.item, scores.ranking())) > 0.5 and not scores.declined
            reason = "ambiguous" if is_ambiguous else "out_of_scope"
    shown = ranked[: options.top_k or DEFAULT_TOP_K]
    return Answer(
        label=winner.name if winner else None,
        confidence=confidence,
        reason=reason,
        metadata=winner.metadata if winner else None,
        ranking=[Ranked(label=owner.name, confidence=share) for owner, share in shown],
        span=scores.part.span if scores else (0, len(whole.text)),
        negated=scores.declined.name if scores and scores.declined else None,
        intents=[] if options.multi else None,
        threshold=threshold,
        threshold_source=source,
        truncated=whole.truncated,
        project=shortlist.project.name,
        model=model.id,
        revision=shortlist.project.revision,
        warnings=shortlist.warnings,
    )


def _reported(scores: Scores) -> list[tuple[StoredClass, float]]:
    """The ranking, with its confidences on the project's scale."""
    places, project = scores.ranking(), scores.shortlist.project
    own, scaling = list(map(scores.confidence.item, places)), scores.shortlist.scaling
    scaled = map(scaling.apply, own) if project.multi_label else scaling.apply_to_rivals(own)
    return list(zip(map(scores.owner, places), scaled, strict=True))


def model_threshold(model: Model, project: ProjectState) -> float:
    """On the project's scale, where it lets the same texts pass."""
    return project.scaling.apply(model.runtime.manifest.threshold)


def threshold_of(
    owner: StoredClass, model: Model, project: ProjectState, options: Options
) -> tuple[float, ThresholdSource]:
    choices: dict[ThresholdSource, float | None] = {
        "request": options.threshold,
        "class": owner.threshold,
        "project": project.threshold,
        "model": model_threshold(model, project),
    }
    return next((value, source) for source, value in choices.items() if value is not None)
