from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from intently.schemas.common import ClassName, Description, Input, Metadata, Output, Text, Texts, Threshold
from intently.schemas.patterns import Patterns

LISTED_COPIES = 100  # in `elsewhere`


class ClassFields(BaseModel):
    """All that a class has beside its name and examples.

    The routes, the store, the history, promotion, files and the library take their fields from here.
    A new one needs only its column, and a field of the engine's `StoredClass`.
    """

    model_config = ConfigDict(use_attribute_docstrings=True, json_schema_serialization_defaults_required=True)

    description: Description | None = None
    """Matched like an example, but never listed or counted."""
    threshold: Threshold | None = None
    """The confidence that this class needs, in place of the project's."""
    metadata: Metadata = None
    """Any JSON. It comes back when the class wins."""
    group: ClassName | None = None
    """A name that several classes share, such as their team's."""
    patterns: Patterns = Field(default_factory=list)
    """Regular expressions in RE2's syntax. A match in any case, anywhere in a query, gives the class."""


CLASS_FIELDS: dict[str, Any] = dict(ClassFields())  # each with its default


def fields_of(holder: object) -> dict[str, Any]:
    return {name: getattr(holder, name) for name in CLASS_FIELDS}


def given_fields(holder: object) -> dict[str, Any]:
    """Those that differ from their defaults."""
    return {name: value for name, value in fields_of(holder).items() if value != CLASS_FIELDS[name]}


class ClassContent(Input, ClassFields):
    examples: Texts = Field(default_factory=list)


class NewClass(ClassContent):
    name: ClassName


class ClassPatch(Input, ClassFields):
    """Only the fields that are sent change. Null clears any of them but the name."""

    name: ClassName | None = None


class ClassExample(Output):
    id: int
    text: str


class Class(Output, ClassFields):
    id: int
    name: str
    examples: list[ClassExample]


class ClassSummary(Output):
    id: int
    name: str
    description: str | None
    group: str | None
    example_count: int


class Example(Output):
    id: int
    text: str
    label: str | None


class _Written(Output):
    elsewhere: list[Example] = Field(default_factory=list, exclude_if=lambda examples: not examples)
    """Examples of other labels with the same words, up to 100 in one answer. Left out if there are none."""


class WrittenClass(_Written, Class):
    pass


class WrittenExample(_Written, Example):
    pass


class Merged(_Written):
    pass


class CreatedClasses(Output):
    classes: list[Class]
    elsewhere: list[Example]
    """Up to 100 examples of other labels with one of these texts, whatever its case and punctuation."""
    revision: int


class NewExamples(Input):
    label: ClassName | None
    """Null stores the texts as out of scope."""
    texts: Annotated[Texts, Field(min_length=1)]
    create_class: bool = False
    """Create the class if it does not exist."""
    move: bool = False
    """Remove these very texts from every other label."""


class ExamplePatch(Input):
    label: ClassName | None = None
    """The class to move it to. Null makes it out of scope."""
    text: Text | None = None
    create_class: bool = False
    """Create the class if it does not exist."""


class CreatedExamples(Output):
    ids: list[int]
    """One for each text that was sent, in order. A text that was already there keeps its id."""
    examples: list[WrittenExample]
    added: int
    """How many of them are new."""
    elsewhere: list[Example]
    """Up to 100 examples of other labels with one of these texts, whatever its case and punctuation."""
    revision: int
