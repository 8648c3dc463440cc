from typing import Annotated, Any

from pydantic import Field

from intently.schemas.common import ClassName, Description, Input, Metadata, Output, Text, Texts, Threshold


class ClassSettings(Input):
    """A new one also needs a column, and a field of `StoredClass` and of `Class`."""

    description: Description | None = None
    """Matched like an example, but never listed or counted."""
    threshold: Threshold | None = None
    """The confidence that this class needs, in place of the project's."""
    metadata: Metadata = None
    """Any JSON. It comes back when the class wins."""


class ClassContent(ClassSettings):
    examples: Texts = Field(default_factory=list)


class NewClass(ClassContent):
    name: ClassName


class ClassPatch(ClassSettings):
    """Only the fields that are sent change. Null clears any of them but the name."""

    name: ClassName | None = None


class ClassExample(Output):
    id: int
    text: str


class Class(Output):
    id: int
    name: str
    description: str | None
    threshold: float | None
    metadata: Any
    examples: list[ClassExample]


class ClassSummary(Output):
    id: int
    name: str
    description: str | None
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
