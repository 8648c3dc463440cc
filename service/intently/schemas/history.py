from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from intently.schemas.classes import ClassFields
from intently.schemas.common import Input, Output, ProjectName, Text

Revision = Annotated[int, Field(ge=0, lt=2**63)]
Change = Literal["added", "changed", "removed"]


class HistoryEntry(Output):
    revision: int
    at: datetime
    author: str | None
    """The key's name, or else the header `X-Author`."""
    action: str
    """The operation that wrote it, such as `put_class` or `import_file`."""
    summary: str


class ClassValues(Output, ClassFields):
    name: str


class ClassDiff(Output):
    change: Change
    name: str
    old: ClassValues | None
    new: ClassValues | None


class ExampleValues(Output):
    text: str
    label: str | None


class ExampleDiff(Output):
    change: Change
    old: ExampleValues | None
    new: ExampleValues | None


class SettingDiff(Output):
    name: str
    old: Any
    new: Any


class Diff(Output):
    classes: list[ClassDiff]
    examples: list[ExampleDiff]
    """With those of classes that were added or removed."""
    settings: list[SettingDiff]
    classes_total: int
    """More than are listed, if a `limit` was given."""
    examples_total: int
    class_counts: dict[Change, int]
    example_counts: dict[Change, int]
    """How many are added, changed and removed, whether they are listed or not."""
    reordered: int
    """Classes and examples that keep their values, but are stored anew, under other ids."""


class RevisionDetails(Diff, HistoryEntry):
    pass


class Applied(Diff):
    """What was changed or, with `dry_run`, would be."""

    dry_run: bool
    revision: int
    """After a dry run, send it as `if_revision` to make exactly this change."""


class Reverted(Applied):
    queries_restored: int
    """Labelled queries that wait for a label again."""
    queries_removed: int
    """Queries that leave the log again, since their labelling is back."""


class Promoted(Applied):
    from_revision: int
    """Of the other project. After a dry run, send it as `revision`, or a later write there comes along."""


class RevertRequest(Input):
    to: Revision | None = None
    """Make the project what it was at this revision. It needs `admin`."""
    undo: Revision | None = None
    """Take back this one write. It needs the scope that the write needed."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.to is None) == (self.undo is None):
            raise ValueError("send either `to` or `undo`, with a revision")
        return self


class PromoteRequest(Input):
    source: ProjectName = Field(alias="from")
    revision: Revision | None = None
    """Of the other project. By default its latest."""


class EraseRequest(Input):
    containing: Annotated[Text, Field(max_length=10_000)]
    """Whatever its case and spacing."""
    match: Literal["words", "substring"] = "words"
    """`substring` also finds it inside longer words."""
    preview: Annotated[str, Field(max_length=100)] | None = None
    """A dry run's. If anything else would go by now, such as a query logged since, nothing does."""


class ErasureMatch(Output):
    kind: Literal[
        "example", "query", "history", "pattern", "description", "metadata", "group", "label", "author"
    ]
    """The first four are removed. In the others it is masked."""
    text: str


class Erasure(Output):
    examples: int
    queries: int
    history: int
    """Old and new values in the history that held it."""
    classes: int
    """Those whose description, metadata, group or patterns held it."""
    matches: list[ErasureMatch]
    """What a dry run would take. The erasure itself repeats none of it."""
    matches_total: int
    """More than are listed, if a `limit` was given."""
    preview: str
    """After a dry run, send it back to erase only what was listed."""
    models: list[str]
    """The project's trained models that may have seen it. Retrain, and let them be pruned."""
    warnings: list[str]
    dry_run: bool
    revision: int
