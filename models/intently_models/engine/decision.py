"""From a shortlist to the answer: solve the prior, calibrate, rank, and apply the threshold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from intently_models.arrays import Floats
from intently_models.engine.answer import (
    DEFAULT_TOP_K,
    Answer,
    Options,
    Ranked,
    Reason,
    Requested,
    ThresholdSource,
)
from intently_models.engine.model import Model
from intently_models.engine.project import ProjectState, StoredClass
from intently_models.engine.shortlist import Shortlist
from intently_models.errors import ModelError
from intently_models.runtime import Candidate, Encoding, Runtime
from intently_models.runtime.encoding import stack_features
from intently_models.scoring import prior
from intently_models.scoring.signals import Evidence, class_signals, query_signals

VERBATIM_CONFIDENCE = 0.99
CONTESTED_CONFIDENCE = 0.8  # shared by several that store the very text, so that none reaches a threshold


@dataclass(frozen=True, slots=True)
class Scores:
    """One of each for every entry of the shortlist."""

    prior: Floats
    matcher: Floats
    confidence: NDArray[np.float64]


def weigh(
    runtime: Runtime, query: Encoding, candidates: Sequence[Candidate], matcher: Floats | None = None
) -> Evidence:
    """Solve the prior, and collect all that the calibration looks at. By default the matcher has no say."""
    spec = runtime.manifest.prior
    groups = [one.texts for one in candidates]
    texts = stack_features([query, *(text for group in groups for text in group)])
    sizes = np.array([len(group) for group in groups])
    similarity = prior.similarities(texts, spec)
    (scores,), (explained,) = prior.solve(similarity, np.eye(len(sizes), dtype="f").repeat(sizes, 0), spec)
    matcher = np.zeros_like(scores) if matcher is None else matcher
    return Evidence(
        classes={"prior": scores, "matcher": matcher, **class_signals(similarity, texts, sizes)},
        query={"explained": explained, **query_signals(query.text, runtime.count_tokens(query), texts)},
    )


def calibrate(
    runtime: Runtime, query: Encoding, candidates: Sequence[Candidate], evidence: Evidence
) -> Scores:
    """A class that stores the query's very text wins: its owner has already said where it belongs."""
    if runtime.calibration is None:
        raise ModelError("The model has no calibration: its training did not finish.")
    confidence = runtime.calibration.confidences(evidence)
    holders = np.array([any(example.text == query.text for example in one.examples) for one in candidates])
    if holders.any():
        share = VERBATIM_CONFIDENCE if holders.sum() == 1 else CONTESTED_CONFIDENCE / holders.sum()
        confidence = (1 - VERBATIM_CONFIDENCE) * confidence + share * holders
    return Scores(evidence.prior, evidence.matcher, confidence)


def decide(
    model: Model, query: Encoding, shortlist: Shortlist, scores: Scores | None, options: Options
) -> Answer:
    """No scores mean that there was no class to score."""
    ranked = _rank(shortlist, scores) if scores else []
    winner, confidence = None, 0.0
    reason: Reason = "no_classes"
    threshold, source = None, None
    if ranked:
        first, confidence = ranked[0]
        threshold, source = threshold_of(first, model, shortlist.project, options)
        if confidence >= threshold:
            winner, reason = first, "match"
        else:
            reason = "ambiguous" if sum(share for _, share in ranked) > 0.5 else "out_of_scope"
    shown = ranked[: options.top_k or DEFAULT_TOP_K]
    span, intents = (0, len(query.text)), []
    if winner:
        intents.append(
            Requested(label=winner.name, confidence=confidence, metadata=winner.metadata, span=span)
        )
    return Answer(
        label=winner.name if winner else None,
        confidence=confidence,
        reason=reason,
        metadata=winner.metadata if winner else None,
        ranking=[Ranked(label=owner.name, confidence=share) for owner, share in shown],
        span=span,
        negated=None,
        intents=intents if options.multi else None,
        threshold=threshold,
        threshold_source=source,
        truncated=query.truncated,
        project=shortlist.project.name,
        model=model.id,
        revision=shortlist.project.revision,
        warnings=shortlist.warnings,
    )


def threshold_of(
    owner: StoredClass, model: Model, project: ProjectState, options: Options
) -> tuple[float, ThresholdSource]:
    choices: dict[ThresholdSource, float | None] = {
        "request": options.threshold,
        "class": owner.threshold,
        "project": project.threshold,
        "model": model.runtime.manifest.threshold,
    }
    return next((value, source) for source, value in choices.items() if value is not None)


def _rank(shortlist: Shortlist, scores: Scores) -> list[tuple[StoredClass, float]]:
    """The classes that may win, with their confidences. A tie goes to the prior, and then to the oldest."""
    rows = zip(shortlist.entries, scores.confidence.tolist(), scores.prior.tolist(), strict=True)
    classes = [(entry.owner, confidence, prior) for entry, confidence, prior in rows if entry.owner]
    classes.sort(key=lambda row: (-row[1], -row[2], row[0].id))
    return [(owner, confidence) for owner, confidence, _ in classes]
