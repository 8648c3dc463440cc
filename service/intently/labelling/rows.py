from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from intently.formats import Skipped
from intently.mail import Mail

# What is asked about a row: a text, `{text, subject}`, `{messages}` or a mail.
Item = str | dict[str, Any] | Mail


@dataclass(slots=True)
class InputRow:
    values: list[Any] | dict[str, Any]  # a table's cells, or a JSON row's fields
    item: Item = ""
    error: str | None = None  # then nothing is asked


@dataclass(frozen=True)
class InputTable:
    """`rows` reads the file as it goes, so that few of them are in memory."""

    columns: list[str]
    count: int
    rows: Callable[[], Iterator[InputRow]]
    skipped: list[Skipped] = field(default_factory=list)  # titles and other sheets
    parquet: Path | None = None  # the input, if it has types that a Parquet output can keep


def item_of(text: str, subject: str) -> Item:
    return {"text": text, "subject": subject} if subject.strip() else text
