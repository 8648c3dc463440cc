from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from intently.schemas.classify import QueryForm
from intently.schemas.common import ClassName, Input, Output, Retriever, Threshold
from intently.schemas.projects import Guarantee


class LabelledText(QueryForm):
    label: ClassName | None = None
    """Null is out of scope."""
    labels: Annotated[list[ClassName], Field(fail_fast=True, max_length=1000)] | None = None
    """In place of `label`, where labels overlap. An empty list is out of scope."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.labels is None) != ("label" in self.model_fields_set):
            raise ValueError("send either `label`, which is null for out of scope, or `labels`")
        return self


class EvaluationRequest(Input):
    examples: Annotated[list[LabelledText], Field(min_length=1, fail_fast=True)] | None = None
    """The test set. Without one, the stored examples are cross-validated."""
    model: ClassName | None = None
    """An id from /admin/models, in place of the project's active model. Nothing is switched."""
    threshold: Threshold | None = None
    """In place of the classes', the project's and the model's."""
    retriever: Retriever | None = None
    precision: Threshold = 0.95
    """The precision for which to suggest a threshold."""
    folds: int = Field(10, ge=2, le=50)
    max_examples: int = Field(5000, ge=1, le=200_000)
    """Cross-validation asks a sample of this size, drawn evenly from the classes."""
    seed: int = Field(0, ge=0, lt=2**32)
    """Of the folds and the sample. An example's fold depends on its text and this alone."""
    revision: int | None = Field(None, ge=0, lt=2**63)
    """Evaluate the project as it was then."""


class OperatingPoint(Output):
    """What users get at one threshold."""

    threshold: float
    answered: int
    """Examples that got a label."""
    precision: float | None
    """The share of those labels that are right."""
    coverage: float | None
    """The share of in-scope examples that got a label."""
    accuracy: float
    """The share of all examples that got their own label, or none if they are out of scope."""
    out_of_scope_recall: float | None
    """The share of out-of-scope examples that got no label."""


class ClassScore(Output):
    label: str
    support: int
    answered_right: float | None = None
    """The share of its examples that got its label, after the threshold."""
    precision: float | None
    recall: float | None
    f1: float


class ConfusionCell(Output):
    label: str | None
    predicted: str | None
    count: int


class Mistake(Output):
    kind: Literal["wrong_class", "accepted", "refused"]
    """`accepted` is out of scope, but got a label. `refused` ranked its class first, below the threshold."""
    id: int | None
    """The stored example's, in a cross-validation."""
    text: str
    label: str | None
    predicted: str | None
    """The first class of the ranking."""
    confidence: float


class CalibrationBin(Output):
    low: float
    high: float
    count: int
    confidence: float
    """The mean."""
    accuracy: float


class Calibration(Output):
    error: float
    """The expected calibration error: the mean gap between confidence and accuracy."""
    bins: list[CalibrationBin]
    """Of ten equal bins, those that hold an example."""


class SuggestedScaling(Output):
    """The project's settings that would fit its confidence best to a test set."""

    confidence_slope: float
    confidence_intercept: float
    error: float
    """The calibration error that the test set would then have."""


class Evaluation(Output):
    """A share of nothing is null."""

    method: Literal["test_set", "cross_validation"]
    project: str
    model: str
    revision: int
    examples: int
    """How many were asked."""
    out_of_scope: int
    """How many of them have no class."""
    accuracy: float | None
    """The share of in-scope examples whose class ranks first, whatever the threshold."""
    macro_f1: float | None
    micro_f1: float | None
    """Where labels overlap, both F1s are of `intents`, after the threshold."""
    out_of_scope_recall: float | None
    at_threshold: OperatingPoint
    """With the thresholds in force, those of single classes included."""
    wanted_precision: float
    suggested: OperatingPoint | None
    """The project's threshold from which the wanted precision holds, with the classes' own in force."""
    suggestion_warnings: list[str]
    class_thresholds: int
    """Classes that have a threshold of their own."""
    project_curve: list[OperatingPoint]
    """As `curve`, but with each threshold as the project's, which a class's own overrides."""
    curve: list[OperatingPoint]
    """Thresholds from 0 to 1 in steps of 0.01, each applied to every class."""
    calibration: Calibration
    suggested_scaling: SuggestedScaling | None
    """Null without a test set of 100 examples: stored ones do not show what traffic is like."""
    classes: list[ClassScore]
    """The worst first."""
    group_accuracy: float | None
    """Of the examples whose class has a group, the share that got that group, after the threshold."""
    groups: list[ClassScore]
    """As `classes`, for the answers' `group`. Every figure is after the threshold."""
    confusion: list[ConfusionCell]
    """The matrix's cells that are not empty. In-scope examples count under the class that ranks first."""
    confused: list[ConfusionCell]
    """The 20 largest cells off the diagonal."""
    mistakes: list[Mistake]
    """The first 1,000: confident errors first, and refusals last."""
    mistakes_total: int
    unknown_labels: list[str]
    """Labels of the test set that are no class."""
    warnings: list[str]


class CalibrationRequest(Input):
    examples: Annotated[list[LabelledText], Field(min_length=1, fail_fast=True)]
    """A random sample of live queries, with those that are out of scope."""
    precision: float = Field(0.95, gt=0, le=1, allow_inf_nan=False)
    """The share of the labels given that must be right."""


class SamplePoint(Output):
    threshold: float
    precision: float
    coverage: float
    """The share of all the sample's queries that get a label."""


class Calibrated(Output):
    """The settings that the project got or, with `dry_run`, would get."""

    threshold: float
    confidence_slope: float
    confidence_intercept: float
    guarantee: Guarantee
    curve: list[SamplePoint] = Field(repr=False)
    """What the sample itself gives at up to 100 thresholds, the strictest first. None of it is promised."""
    warnings: list[str]
    dry_run: bool
    revision: int
    """After a dry run, send it as `if_revision`."""


class Comparison(Output):
    """Of a model with a baseline, on the same examples."""

    fixed: int
    """Examples that only the model ranks right."""
    broken: int
    """Examples that only the baseline does."""
    p_value: float
    """The chance of so uneven a split, if the two are equally good."""
