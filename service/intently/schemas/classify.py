from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict, Field, WithJsonSchema

from intently.schemas.common import ClassName, Input, Output, ProjectName, Retriever, Threshold
from intently.text import clean_text
from intently_models.engine.answer import DEFAULT_TOP_K, Answer, Options


def _checked(text: str) -> str:
    clean_text(text)
    return text


# Kept as it came, since an answer's spans count its characters.
SentText = Annotated[str, Field(json_schema_extra={"minLength": 1}), AfterValidator(_checked)]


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


class MailOptions(QueryOptions):
    """From a query string, where every value is a string."""

    model_config = ConfigDict(strict=False)

    project: ProjectName | None = None


class QueryForm(Input):
    """Exactly one of `text`, `messages` and `mail`."""

    text: str | None = None
    subject: str | None = None
    """Evidence beside `text`. It decides alone only where the text asks for nothing."""
    messages: Annotated[list[dict[str, Any]], Field(fail_fast=True)] | None = None
    """A conversation in OpenAI's shape. The answer is what the user wants now."""
    mail: Annotated[str, Field(json_schema_extra={"contentEncoding": "base64"})] | None = None
    """A raw mail, in base64."""

    def form(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _FORM_FIELDS}


_FORM_FIELDS = tuple(QueryForm.model_fields)
_BATCH_ITEM = {"anyOf": [{"type": "string", "minLength": 1}, QueryForm.model_json_schema()]}


class Query(QueryOptions, QueryForm):
    pass


class Batch(QueryOptions):
    # The route checks each, since with `partial` a bad one is no error.
    texts: list[Annotated[Any, WithJsonSchema(_BATCH_ITEM)]]
    partial: bool = False
    """Answer the good texts, and give `{error}` for each bad one, in place of a 422."""


class BadText(Output):
    error: str
    code: str


class Answers(Output):
    results: list[Answer | BadText]
