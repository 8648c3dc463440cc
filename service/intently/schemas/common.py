import math
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from intently.text import MAX_NAME_LENGTH, check_storable, clean_name, clean_text, is_blank, normalize
from intently_models.engine.project import Retriever as Retriever

T = TypeVar("T")

DEFAULT_PROJECT = "default"
PROJECT_NAME_PATTERN = r"^[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}$"
MAX_METADATA_DEPTH = 32
MAX_FIELDS = 100


def _check_metadata(value: Any, depth: int = 0) -> Any:
    if depth > MAX_METADATA_DEPTH:
        raise ValueError(f"it is nested more than {MAX_METADATA_DEPTH} levels deep; flatten it")
    if isinstance(value, str):
        check_storable(value)
    elif isinstance(value, float) and not math.isfinite(value):
        raise ValueError("it holds a number that is not finite; send that as a string")
    elif isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_metadata(item, depth + 1)
    elif not isinstance(value, int | float | None):
        raise ValueError(f"it holds a {type(value).__name__}, which JSON does not have; send a string")
    return value


def _clean_description(text: str) -> str | None:
    return None if is_blank(check_storable(text)) else normalize(text)


Text = Annotated[str, Field(json_schema_extra={"minLength": 1}), AfterValidator(clean_text)]
Texts = Annotated[list[Text], Field(fail_fast=True)]
ClassName = Annotated[
    str, Field(json_schema_extra={"minLength": 1, "maxLength": MAX_NAME_LENGTH}), AfterValidator(clean_name)
]
Description = Annotated[str, AfterValidator(_clean_description)]
Metadata = Annotated[Any, AfterValidator(lambda value: _check_metadata(value))]
ProjectName = Annotated[str, Field(pattern=PROJECT_NAME_PATTERN)]
Threshold = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]


class Input(BaseModel):
    """A request's body: unknown fields are refused, and no type is converted."""

    model_config = ConfigDict(extra="forbid", strict=True, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _few_fields(cls, body: Any) -> Any:
        """Each unknown field makes an error of its own, and one body can hold a gigabyte's worth."""
        if isinstance(body, dict) and len(body) > MAX_FIELDS:
            raise ValueError(f"it has {len(body):,} fields; send only those that /docs lists")
        return body


class Output(BaseModel):
    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True)


class Page(Output, Generic[T]):
    items: list[T]
    total: int


@dataclass(frozen=True)
class Window:
    limit: int = 100
    offset: int = 0


@dataclass(frozen=True)
class Origin:
    """What the history says of a write."""

    action: str = "write"
    author: str | None = None
    scope: str = "admin"  # what undoing it needs
    note: str = ""  # put before the summary


@dataclass(frozen=True)
class Target:
    """The project that a write goes to, and the revision that it must still have, if any."""

    project: str = DEFAULT_PROJECT
    if_revision: int | None = None
    origin: Origin = Origin()


@dataclass(frozen=True)
class Revised(Generic[T]):
    """A result, with the project's revision at which it is true."""

    value: T
    revision: int
