"""What the engine is asked for, and what it answers."""

import operator
from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from intently_models.engine.project import Retriever
from intently_models.text.segments import Span as Span

DEFAULT_TOP_K = 3

Reason = Literal["match", "ambiguous", "out_of_scope", "no_classes"]
ThresholdSource = Literal["request", "class", "project", "model"]


@dataclass(frozen=True, slots=True)
class Options:
    top_k: int | None = None
    threshold: float | None = None  # in place of the class's, the project's and the model's
    retriever: Retriever | None = None
    candidates: Sequence[str] | None = None  # only these classes may win
    explain: bool = False
    multi: bool = False  # list each class that the text asks for
    left_out: Set[int] = frozenset()  # classes to treat as if they were not stored, by id


class _Result(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class CloseExample(_Result):
    id: int
    text: str
    score: float
    """Its cosine with the query."""


class Stages(_Result):
    """Raw scores; higher is better."""

    retrieval: float
    prior: float
    matcher: float


class Ranked(_Result):
    label: str
    confidence: float
    examples: list[CloseExample] | None = Field(None, exclude_if=lambda value: value is None)
    stages: Stages | None = Field(None, exclude_if=operator.not_)


class Requested(_Result):
    """One of the classes that a text asks for."""

    label: str
    confidence: float
    metadata: Any
    span: Span | None


class WordAlignment(_Result):
    """How the query's words attend to those of the first class's closest example."""

    example: str
    query_words: list[str]
    example_words: list[str]
    weights: list[list[float]]
    """A row for each of the query's words."""


class Answer(_Result):
    id: str = ""
    """Names this answer, for `/feedback`."""
    label: str | None
    """Null below the threshold."""
    confidence: float
    """The probability that the first class of `ranking` is right."""
    in_scope: float
    """The probability that any class is right."""
    reason: Reason
    matched_by: Literal["example", "pattern", "model"] | None
    """What decided: a stored example's very text, a class's pattern, or the model."""
    metadata: Any
    """The winning class's."""
    ranking: list[Ranked]
    options: list[str]
    """For a "did you mean": the fewest classes that very probably hold the right one, best first."""
    group: str | None
    """The group that the text belongs to, also where no one class of it is sure enough."""
    group_confidence: float | None
    span: Span | None
    """The part that decided: its start and end, in code points of the text. Null if the subject decided."""
    turn: int | None = Field(None, exclude_if=lambda value: value is None)
    """For a conversation: the index of the message that `span` is in."""
    text: str | None = Field(None, exclude_if=lambda value: value is None)
    """For a raw mail: its decoded body, which `span` is in."""
    automatic: bool = Field(False, exclude_if=operator.not_)
    """Present for a mail that says that no person wrote it."""
    negated: str | None
    """The class that the text declines."""
    intents: list[Requested] | None = Field(None, exclude_if=lambda value: value is None)
    """With `multi`: each class that the text asks for, in the text's order."""
    threshold: float | None
    """The confidence that the first class of `ranking` needed. Null if there is none."""
    threshold_source: ThresholdSource | None
    truncated: bool
    """A part that might have mattered was not read."""
    project: str
    model: str
    revision: int
    stale: bool = Field(False, exclude_if=operator.not_)
    """Present when the database was away, so that the answer may miss recent writes."""
    warnings: list[str] = Field(default_factory=list, exclude_if=operator.not_)
    out_of_scope_examples: list[CloseExample] | None = Field(None, exclude_if=operator.not_)
    """With `explain`: the stored out-of-scope examples that outscored the first class, nearest first."""
    alignment: WordAlignment | None = Field(None, exclude_if=operator.not_)
    concepts: list[str] | None = Field(None, exclude_if=lambda value: value is None)
    """With `explain` and a model that has knowledge: the concepts in the texts that the matcher read."""
