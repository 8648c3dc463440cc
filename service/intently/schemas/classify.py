from typing import Annotated

from pydantic import Field

from intently.schemas.common import ClassName, Input, Output, Retriever, Text, Texts, Threshold
from intently_models.engine.answer import DEFAULT_TOP_K, Answer, Options


class QueryOptions(Input):
    top_k: int = Field(DEFAULT_TOP_K, ge=1)
    """How many classes to rank. No more come back than the shortlist holds."""
    threshold: Threshold | None = None
    """In place of the class's, the project's and the model's."""
    retriever: Retriever | None = None
    """In place of the project's."""
    candidates: Annotated[list[ClassName], Field(min_length=1, fail_fast=True)] | None = None
    """Only these classes may win. A text that belongs to another is out of scope."""
    multi: bool = False
    """Add `intents`: each class that the text asks for."""
    explain: bool = False
    """Add the closest examples, each stage's score and the word alignment. Needs the `write` scope."""

    def for_engine(self) -> Options:
        given = self.model_fields_set.intersection(QueryOptions.model_fields)
        return Options(**{name: getattr(self, name) for name in given})


class Query(QueryOptions):
    text: Text


class Batch(QueryOptions):
    texts: Texts


class Answers(Output):
    results: list[Answer]
