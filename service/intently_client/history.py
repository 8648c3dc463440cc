"""What the history's routes answer."""

from datetime import datetime
from typing import Any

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


class Erasure(Result):
    examples: int
    queries: int
    history: int
    models: list[str]
    warnings: list[str]
    revision: int
