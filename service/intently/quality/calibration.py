"""From a labelled sample of live queries to a project's scale of confidence, threshold and guarantee."""

import math
import random
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from intently.errors import Invalid
from intently.quality.examples import by_wording, stored_examples
from intently.quality.guarantee import RISK, RankedSample
from intently.quality.questions import (
    Classify,
    Progress,
    ask,
    check_has_classes,
    read_questions,
    unknown_label_warnings,
)
from intently.schemas.evaluation import Calibrated, CalibrationRequest
from intently.schemas.projects import Guarantee
from intently.text import wording
from intently_models.engine import Answer, Contents, Options, ProjectIndex
from intently_models.scoring.platt import PlattScaling

FITTING_SHARE = 0.25  # of the sample, where classes have thresholds of their own
ANY_CONFIDENCE = Options(top_k=1, threshold=0)


class Observation(NamedTuple):
    confidence: float  # before any scaling
    is_right: bool  # the class that ranks first
    is_declined: bool = False  # it gets no label at any threshold
    class_threshold: float | None = None

    @classmethod
    def of(cls, index: ProjectIndex, answer: Answer, labels: Sequence[str | None]) -> "Observation":
        """For an answer with `ANY_CONFIDENCE`, from a project with no scaling."""
        first = index.classes[index.ids_by_name[answer.ranking[0].label]].stored
        return cls(answer.confidence, first.name in labels, answer.label is None, first.threshold)

    def score(self, scaling: PlattScaling) -> float | None:
        """The highest threshold of the project at which it gets a label."""
        confidence = scaling.apply(self.confidence)
        if self.is_declined or confidence < (self.class_threshold or 0):
            return None
        return confidence if self.class_threshold is None else 1


def calibrate(
    index: ProjectIndex,
    request: CalibrationRequest,
    classify: Classify,
    max_length: int,
    progress: Progress | None = None,
) -> Calibrated:
    """What a dry run answers. The index must be a copy, since its scaling is taken off."""
    check_has_classes(index)
    project, stored = index.project, by_wording(stored_examples(index))
    index.apply(replace(project, confidence_slope=1, confidence_intercept=0), Contents())
    sample = read_questions(request.examples, project.multi_label, max_length)
    questions = [question for question in sample if wording(question.text) not in stored]
    observations = []
    for done, (question, answer) in enumerate(ask(index, questions, classify, ANY_CONFIDENCE), 1):
        if answer.matched_by != "example":
            observations.append(Observation.of(index, answer, question.labels))
        if progress:
            progress(done, len(questions))
    warnings = unknown_label_warnings(index, questions)
    if left_out := len(sample) - len(observations):
        warnings.append(f"Queries that are stored examples, and do not count: {left_out:,}.")
    own_thresholds = sum(entry.stored.threshold is not None for entry in index.classes.values())
    if own_thresholds:
        warnings.append(
            f"Classes that keep a threshold of their own: {own_thresholds:,}. Their answers count whatever "
            "the project's threshold is, and a quarter of the sample serves only to fit confidence."
        )
    if all(question.labels for question in sample):
        warnings.append("The sample has no out-of-scope query. If live traffic has, it is not covered.")
    if project.multi_label:
        warnings.append("Labels overlap here. The guarantee is for `label`, and not for the other `intents`.")
    result = fit(observations, request.precision, bool(own_thresholds), warnings)
    result.revision = result.guarantee.revision = project.revision
    return result


def fit(
    observations: Sequence[Observation],
    precision: float,
    has_class_thresholds: bool = False,
    warnings: Sequence[str] = (),
) -> Calibrated:
    """Scaling keeps the order of the rows, so the test can use the rows that it was fitted on.

    It does decide which rows pass a class's own threshold. Then the fit and the test get separate rows.
    """
    fitted = tested = observations
    if has_class_thresholds:
        shuffled = random.Random(0).sample(observations, len(observations))
        size = math.floor(FITTING_SHARE * len(shuffled))
        fitted, tested = shuffled[:size], shuffled[size:]
    scalable = [row for row in fitted if 0 < row.confidence < 1]
    scaling = PlattScaling.fit([row.confidence for row in scalable], [row.is_right for row in scalable])
    sample = RankedSample([row.score(scaling) for row in tested], [row.is_right for row in tested])
    if not (selection := sample.select(precision)):
        raise _out_of_reach(precision, min(precision, sample.best_precision()), len(tested), warnings)
    guarantee = Guarantee(
        precision=precision,
        lower_bound=selection.lower_bound,
        coverage=selection.answered / len(tested),
        queries=len(observations),
        revision=0,
        stale=False,
    )
    return Calibrated(
        threshold=selection.threshold,
        confidence_slope=scaling.slope,
        confidence_intercept=scaling.intercept,
        guarantee=guarantee,
        curve=sample.curve(),
        warnings=list(warnings),
        dry_run=True,
        revision=0,
    )


def settings_of(result: Calibrated) -> dict[str, Any]:
    return result.model_dump(include={"threshold", "confidence_slope", "confidence_intercept"})


def as_written(result: Calibrated, revision: int) -> Calibrated:
    guarantee = result.guarantee.model_copy(update={"revision": revision})
    return result.model_copy(update={"guarantee": guarantee, "revision": revision, "dry_run": False})


def _out_of_reach(precision: float, best: float, queries: int, warnings: Sequence[str]) -> Invalid:
    advice = "Label more queries, correct wrong labels, or improve the examples."
    if precision < 1 and queries < (fewest := math.ceil(math.log(RISK) / math.log(precision))):
        advice = f"It takes at least {fewest:,} queries, even if every answer is right."
    problem = (
        f"A sample of {queries:,} queries supports a precision of {best:.1%} at best, not {precision:.1%}, "
        "so nothing was changed."
    )
    return Invalid(
        " ".join([problem, advice, *warnings]), code="precision_out_of_reach", best=best, queries=queries
    )
