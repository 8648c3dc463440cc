from datetime import datetime
from typing import Annotated, Self

from pydantic import Field, model_validator

from intently.schemas.classes import Example, WrittenExample
from intently.schemas.common import ClassName, Input, Output, Text
from intently_models.engine.answer import Reason

QueryId = Annotated[int, Field(ge=0, lt=2**63)]


class Feedback(Output):
    label: str | None
    """What a caller said the answer should have been. Null is out of scope."""


class LoggedQuery(Output):
    id: int
    text: str
    count: int
    """How often it was asked."""
    guess: str | None
    """The class that ranked first when it was last asked."""
    confidence: float
    reason: Reason
    """`match` got a label: an unsure one, unless it was sampled, uploaded or had feedback."""
    last_seen: datetime
    uploaded: bool
    feedback: Feedback | None


class ReviewGroup(Output):
    text: str
    """Its most typical query."""
    keywords: list[str]
    """The words that set it apart."""
    size: int
    """Different queries."""
    count: int
    """How often they were asked in all."""
    guess: str | None
    """The class that ranked first for more than half of them, without their being out of scope."""
    ids: list[int]
    """Of all its queries, for POST /review."""
    queries: list[LoggedQuery]
    """The 100 most typical."""


class Review(Output):
    items: list[ReviewGroup]
    """The largest first."""
    total: int
    """Groups."""
    queries: int
    """In all the groups."""
    log_queries: bool
    """Whether the project logs queries now."""


class QueryEdit(Input):
    id: QueryId
    text: Text


class ReviewDecision(Input):
    """Send `label` or `delete`. Either way, the queries leave the log."""

    ids: Annotated[list[QueryId], Field(min_length=1, max_length=10_000, fail_fast=True)]
    label: ClassName | None = None
    """The class that they become examples of, which is created if need be. Null is out of scope."""
    edits: Annotated[list[QueryEdit], Field(fail_fast=True)] = Field(default_factory=list)
    """Texts to store in place of the logged ones: without a customer's name, say."""
    delete: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.delete == ("label" in self.model_fields_set):
            raise ValueError("send either `label`, which is null for out of scope, or `delete: true`")
        if strays := {edit.id for edit in self.edits} - set(self.ids):
            raise ValueError(f"the query {min(strays)} is edited, but is not among `ids`; add it")
        return self


class Reviewed(Output):
    examples: list[WrittenExample]
    """What the queries became."""
    added: int = 0
    """How many of the examples are new."""
    elsewhere: list[Example] = Field(default_factory=list)
    """Up to 100 examples of other labels with one of these texts, whatever its case and punctuation."""
    class_created: bool
    removed: int
    """Queries that left the log."""
    revision: int
