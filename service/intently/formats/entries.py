"""What readers yield. Each entry has its place in the file, for messages."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from intently.formats.dataset import Skipped


@dataclass(slots=True)
class ExampleEntry:
    where: str
    text: str
    label: str | None  # None is out of scope


@dataclass(slots=True)
class MultiLabelEntry:
    where: str
    text: str
    labels: list[str]  # with none, it is out of scope


@dataclass(slots=True)
class ClassEntry:
    """A class that is kept even with no examples. `fields` may hold its description and the like."""

    where: str
    name: str
    fields: dict[str, Any] = field(default_factory=dict)


@dataclass(slots=True)
class GroupEntry:
    """A row's cell in the column `group`. It comes after the row's example."""

    where: str
    label: str
    group: str


@dataclass(slots=True)
class IntentEntry:
    """Another tool's intent. It is skipped unless it has examples by the end."""

    where: str
    name: str
    description: object = None


@dataclass(slots=True)
class SettingsEntry:
    settings: dict[str, Any]
    model: str | None = None


@dataclass(slots=True)
class PageEntry:
    """The file is one page of a longer list, and this is the sign of it."""

    sign: str


@dataclass(slots=True)
class FormatEntry:
    """The format to report. The first one counts."""

    format: str


@dataclass(slots=True)
class WarningEntry:
    message: str


Entries = Iterator[
    ExampleEntry
    | MultiLabelEntry
    | ClassEntry
    | GroupEntry
    | IntentEntry
    | SettingsEntry
    | PageEntry
    | FormatEntry
    | WarningEntry
    | Skipped
]
