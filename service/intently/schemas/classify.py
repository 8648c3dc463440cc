import operator
from typing import Annotated, Any, Literal

from pydantic import Field

from intently.schemas.common import ClassName, Input, Output, Retriever, Text, Texts, Threshold

Reason = Literal["match", "ambiguous", "out_of_scope", "no_classes"]


class Options(Input):
    top_k: int = Field(3, ge=1)
    """How many classes to rank. No more come back than the shortlist holds."""
    threshold: Threshold | None = None
    """In place of the class's, the project's and the model's."""
    retriever: Retriever | None = None
    """In place of the project's."""
    candidates: Annotated[list[ClassName], Field(min_length=1, fail_fast=True)] | None = None
    """Only these classes may win. A text that belongs to another is out of scope."""
    explain: bool = False
    """Add the closest examples, each stage's score and the word alignment. Needs the `write` scope."""


class Query(Options):
    text: Text


class Batch(Options):
    texts: Texts


class CloseExample(Output):
    id: int
    text: str
    score: float
    """Its cosine with the query."""


class Stages(Output):
    """Raw scores; higher is better."""

    retrieval: float
    prior: float
    matcher: float


class Ranked(Output):
    label: str
    confidence: float
    examples: list[CloseExample] | None = Field(None, exclude_if=lambda value: value is None)
    stages: Stages | None = Field(None, exclude_if=operator.not_)


class WordAlignment(Output):
    """How the query's words attend to those of the first class's closest example."""

    example: str
    query_words: list[str]
    example_words: list[str]
    weights: list[list[float]]
    """A row for each of the query's words."""


class Answer(Output):
    label: str | None
    """Null below the threshold."""
    confidence: float
    """The probability that the first class of `ranking` is right."""
    reason: Reason
    metadata: Any
    """The winning class's."""
    ranking: list[Ranked]
    truncated: bool
    """The model read only the start of the text."""
    project: str
    model: str
    revision: int
    stale: bool = Field(False, exclude_if=operator.not_)
    """Present when the database was away, so that the answer may miss recent writes."""
    warnings: list[str] = Field(default_factory=list, exclude_if=operator.not_)
    alignment: WordAlignment | None = Field(None, exclude_if=operator.not_)
    concepts: list[str] | None = Field(None, exclude_if=lambda value: value is None)
    """With `explain` and a model that has knowledge: the concepts in the texts that the matcher read."""


class Answers(Output):
    results: list[Answer]
