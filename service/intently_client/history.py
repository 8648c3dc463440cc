"""What the history's routes answer."""

from datetime import datetime
from typing import Any

from pydantic import Field

from intently_client.answers import Result


class HistoryEntry(Result):
    revision: int
    at: datetime
    author: str | None
    action: str
    summary: str


class Change(Result):
    """Of a class, an example or a setting. For what was added or removed, one side is None."""

    old: Any
    new: Any


class Diff(Result):
    classes: list[Change]
    examples: list[Change]
    settings: list[Change]


class Applied(Diff):
    dry_run: bool
    revision: int


class Reverted(Applied):
    queries_restored: int = 0
    queries_removed: int = 0


class Promoted(Applied):
    from_revision: int | None = None  # after a dry run, pass it as `revision`


class ErasureMatch(Result):
    kind: str
    text: str


class Erasure(Result):
    examples: int
    queries: int
    history: int
    matches: list[ErasureMatch] = Field(default_factory=list)  # of a dry run
    preview: str | None = None  # pass it back to erase only those
    models: list[str]
    warnings: list[str]
    revision: int
