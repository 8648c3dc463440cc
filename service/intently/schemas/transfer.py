from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from intently.formats.options import BlankLabels, ImportFormat, OutOfScopeLabel, ReadOptions, TableLayout
from intently.schemas.classes import Example
from intently.schemas.common import Output, ProjectName
from intently.schemas.history import SettingDiff

ImportMode = Literal["merge", "replace"]


class FileOptions(BaseModel):
    """Unknown options are refused: a misspelt `dry_run` must not import."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    format: ImportFormat | None = None
    """By default it is found from the content."""
    language: str | None = None
    """Which language of an export to read, or `all`."""
    text_column: str | None = None
    """The column of texts: its name, or its number from 1."""
    label_column: str | None = None
    """The column of labels: its name, or its number from 1."""
    subject_column: str | None = None
    """A column of subjects, each of which is read with its text."""
    header: bool | None = None
    """Whether a table's first row is a header."""
    blank_labels: BlankLabels = "skip"
    """What a blank label means; `above` takes that of the row above."""
    delimiter: str | None = None
    """One character, or `tab`."""
    sheet: str | None = None
    """Which sheet of a workbook to read, or `all`."""
    encoding: str | None = None
    """Of a file that is neither UTF-8 nor UTF-16, such as `cp1252`."""
    layout: TableLayout = "rows"
    """`columns` reads a table with a class in each column, under its name."""
    label_separator: str | None = Field(None, max_length=10)
    """What stands between several labels in one cell, or `none` to keep each cell whole."""
    out_of_scope_label: OutOfScopeLabel | None = None
    """What a label such as `out of scope` or `oos` means. By default a class, with a warning."""

    def for_reader(self) -> ReadOptions:
        return ReadOptions(**self.model_dump(include=set(FileOptions.model_fields)))


class ImportOptions(FileOptions):
    project: ProjectName | None = None
    """By default the key's own project, else `default`."""
    if_revision: int | None = Field(None, ge=0)
    """Write only if the project is at this revision."""
    mode: ImportMode = "merge"
    """`merge` only adds. `replace` makes the classes and examples those of the file, and needs `admin`."""
    dry_run: bool = False
    """Report what would change, and change nothing."""
    settings: bool = False
    """Also take the project's settings from a full JSON export. It needs `admin`."""
    progress: bool = False
    """Answer with lines of JSON while the import runs. The last holds the report, or the error."""
    cancel_on_disconnect: bool = False
    """Store nothing if the client leaves before the import is committed."""


class SkippedEntry(Output):
    where: str
    why: str


class ClassChange(Output):
    name: str | None
    """Null stands for the out-of-scope examples."""
    change: Literal["added", "changed", "removed"]
    added: int
    removed: int
    sample: list[str]
    """A few of the examples that come or, if none does, of those that go."""
    removed_sample: list[str]
    """A few of those that go."""
    fields: list[SettingDiff]
    """Its description, threshold and other fields, where they change."""


class ImportReport(Output):
    """What an import changed or, with `dry_run`, would change."""

    format: str
    mode: ImportMode
    dry_run: bool
    classes: int
    """In the file."""
    examples: int
    """In the file's classes."""
    out_of_scope: int
    """In the file."""
    multi_label: bool
    """The file gives texts several labels, which the project setting of this name is for."""
    added: int
    """Examples that the project gains, out-of-scope ones included."""
    removed: int
    """Examples that it loses."""
    classes_added: int
    classes_removed: int
    classes_changed: int
    changes: list[ClassChange]
    """The first 1,000: classes that go, those that lose something, those that only gain, then new ones."""
    changes_total: int
    fields_overwritten: int
    """Descriptions and other fields that classes which stay had, and that are cleared or replaced."""
    settings: dict[str, Any] | None
    """The project's settings that were taken from the file."""
    setting_changes: list[SettingDiff]
    """Those of them that differ from the project's."""
    elsewhere: list[Example]
    """Stored examples that have the words of a new one, under another label. The first 100."""
    ambiguous_labels: list[str]
    """Classes whose name reads like "out of scope". The option `out_of_scope_label` says what is meant."""
    skipped: list[SkippedEntry]
    """The first 1,000."""
    skipped_total: int
    warnings: list[str]
    revision: int
    """After a dry run, send it as `if_revision` to import exactly what was shown."""


class ImportFailure(Output):
    """The members of an error's body, with the values that its detail names."""

    model_config = ConfigDict(extra="allow")

    status: int
    detail: str
    code: str


class ImportEvent(Output):
    """A line of the answer to `progress=true`. The last one is `done` or `failed`."""

    stage: Literal["encoding", "storing", "done", "failed"]
    done: int = 0
    """Texts encoded so far."""
    total: int = 0
    report: ImportReport | None = Field(None, exclude_if=lambda value: value is None)
    error: ImportFailure | None = Field(None, exclude_if=lambda value: value is None)
