"""What the server answers. Fields that are not declared here are kept too, untyped."""

from typing import Any

from pydantic import BaseModel, ConfigDict


class Result(BaseModel):
    model_config = ConfigDict(extra="allow", frozen=True)


class Ranked(Result):
    label: str
    confidence: float


class Requested(Result):
    label: str
    confidence: float
    metadata: Any
    span: tuple[int, int]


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
    # A server of release 0.2 sends none of these.
    id: str = ""
    span: tuple[int, int] = (0, 0)  # text[slice(*span)] is the part that decided
    negated: str | None = None
    intents: list[Requested] | None = None  # with `multi`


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


class Evaluation(Result):
    examples: int
    accuracy: float | None
    macro_f1: float | None
    micro_f1: float | None = None
    out_of_scope_recall: float | None
    at_threshold: OperatingPoint
    suggested: OperatingPoint | None
    suggested_scaling: SuggestedScaling | None = None
    mistakes: list[Mistake]
    warnings: list[str]
