from typing import Any, Literal

from pydantic import Field

from intently.schemas.common import Output

ImportMode = Literal["merge", "replace"]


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
    added: int
    """Examples that the project gains, out-of-scope ones included."""
    removed: int
    """Examples that it loses."""
    classes_added: int
    classes_removed: int
    changes: list[ClassChange]
    """The first 1,000: classes that go, then those that change, then new ones."""
    settings: dict[str, Any] | None
    """The project's settings that were taken from the file."""
    skipped: list[SkippedEntry]
    """The first 1,000."""
    skipped_total: int
    revision: int
    """After a dry run, send it as `if_revision` to import exactly what was shown."""


class ImportFailure(Output):
    status: int
    detail: str


class ImportEvent(Output):
    """A line of the answer to `progress=true`. The last one is `done` or `failed`."""

    stage: Literal["encoding", "storing", "done", "failed"]
    done: int = 0
    """Texts encoded so far."""
    total: int = 0
    report: ImportReport | None = Field(None, exclude_if=lambda value: value is None)
    error: ImportFailure | None = Field(None, exclude_if=lambda value: value is None)
