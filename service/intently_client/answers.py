"""What the server answers. Fields that are not declared here are kept too, untyped."""

import operator
from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class Result(BaseModel):
    model_config = ConfigDict(extra="allow", frozen=True)


class CloseExample(Result):
    id: int
    text: str
    score: float


class Ranked(Result):
    label: str
    confidence: float
    examples: list[CloseExample] = Field(default_factory=list, exclude_if=operator.not_)  # with `explain`


class Requested(Result):
    label: str
    confidence: float
    metadata: Any
    span: tuple[int, int] | None


class BadText(Result):
    """In a partial batch, in place of an answer."""

    error: str
    code: str


class Answer(Result):
    label: str | None
    confidence: float
    reason: str  # match, ambiguous, out_of_scope or no_classes
    metadata: Any
    ranking: list[Ranked]
    truncated: bool
    model: str
    revision: int
    warnings: list[str] = []
    # An older server does not send all of these.
    id: str = ""
    span: tuple[int, int] | None = None  # text[slice(*span)] is the part that decided, unless a subject did
    negated: str | None = None
    intents: list[Requested] | None = None  # with `multi`
    in_scope: float | None = None
    matched_by: str | None = None  # example, pattern or model
    options: list[str] = []  # for a "did you mean"
    group: str | None = None
    group_confidence: float | None = None
    turn: int | None = None  # of a conversation: the message that `span` is in
    text: str | None = None  # of a mail: its decoded body
    automatic: bool = False


class OtherExample(Result):
    id: int
    text: str
    label: str | None


class Example(Result):
    id: int
    text: str
    elsewhere: list[OtherExample] = []  # after a write: other labels' examples that have the same words


class Class(Result):
    id: int
    name: str
    examples: list[Example]
    description: str | None
    threshold: float | None
    metadata: Any
    group: str | None = None
    patterns: list[str] = []
    elsewhere: list[OtherExample] = []  # as an example's, for all of them


class Skipped(Result):
    where: str
    why: str


class ImportReport(Result):
    format: str
    classes: int
    examples: int
    out_of_scope: int
    added: int
    removed: int
    skipped: list[Skipped]
    skipped_total: int
    revision: int


class OperatingPoint(Result):
    threshold: float
    precision: float | None
    coverage: float | None


class Mistake(Result):
    kind: str
    text: str
    label: str | None
    predicted: str | None
    confidence: float


class SuggestedScaling(Result):
    confidence_slope: float
    confidence_intercept: float
    error: float


class Guarantee(Result):
    precision: float
    lower_bound: float
    coverage: float
    queries: int
    revision: int
    stale: bool


class Calibrated(Result):
    threshold: float
    guarantee: Guarantee
    warnings: list[str]
    dry_run: bool
    revision: int


class Evaluation(Result):
    examples: int
    accuracy: float | None
    macro_f1: float | None
    micro_f1: float | None = None
    group_accuracy: float | None = None
    out_of_scope_recall: float | None
    at_threshold: OperatingPoint
    suggested: OperatingPoint | None
    suggested_scaling: SuggestedScaling | None = None
    mistakes: list[Mistake]
    warnings: list[str]
