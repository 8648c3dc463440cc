"""What the commands that read a file of examples share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from intently.commands.common import option

if TYPE_CHECKING:
    from intently.formats import Dataset
    from intently.registry.encoding_store import Progress
    from intently.schemas.transfer import FileOptions
    from intently.service import Service

_PANEL = {"rich_help_panel": "Reading a file (needed only when it is ambiguous)"}

Format = Annotated[str | None, option("format", "By default it is found from the content.", **_PANEL)]
Language = Annotated[str | None, option("language", "Which language of an export, or `all`.", **_PANEL)]
TextColumn = Annotated[str | None, option("text-column", "Its name, or its number from 1.", **_PANEL)]
LabelColumn = Annotated[str | None, option("label-column", "Its name, or its number from 1.", **_PANEL)]
SubjectColumn = Annotated[str | None, option("subject-column", "A column to read with the text.", **_PANEL)]
Header = Annotated[
    bool | None,
    typer.Option("--header/--no-header", envvar="INTENTLY_HEADER", help="Is the first row one?", **_PANEL),
]
BlankLabels = Annotated[str, option("blank-labels", "skip, out_of_scope or above.", **_PANEL)]
Delimiter = Annotated[str | None, option("delimiter", "One character, or `tab`.", **_PANEL)]
Sheet = Annotated[str | None, option("sheet", "Which sheet of a workbook, or `all`.", **_PANEL)]
Encoding = Annotated[
    str | None, option("encoding", "Of a file that is not Unicode, such as cp1252.", **_PANEL)
]
Layout = Annotated[str, option("layout", "rows, or columns for a class in each column.", **_PANEL)]
LabelSeparator = Annotated[
    str | None, option("label-separator", "Between a cell's labels, or `none`.", **_PANEL)
]
OutOfScopeLabel = Annotated[
    str | None,
    option("out-of-scope-label", "What a label such as `oos` means: class or out_of_scope.", **_PANEL),
]
AsJson = Annotated[bool, option("json", "Print the whole result as JSON.")]


def file_flags(context: typer.Context) -> dict[str, object]:
    from intently.schemas.transfer import FileOptions

    return {name: value for name, value in context.params.items() if name in FileOptions.model_fields}


def read_file(service: "Service", path: Path, options: "FileOptions") -> "Dataset":
    from intently.formats import pack_path

    limits = service.importer.limits
    data = sys.stdin.buffer.read(limits.packed_bytes + 1) if path == Path("-") else pack_path(path, limits)
    return service.importer.read(data, options)


def printable(text: str | None) -> str:
    """A user's text on one line, with nothing in it that a terminal would obey."""
    if text is None:
        return "(out of scope)"
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


@contextmanager
def progress_bar(title: str) -> Iterator["Progress"]:
    """On standard error. A log gets a line for each tenth of long work instead."""
    from rich.console import Console
    from rich.progress import Progress as Bars

    console, tenths = Console(stderr=True), 0
    with Bars(console=console, transient=True, disable=not console.is_terminal) as bars:
        task = bars.add_task(title, total=None)

        def advance(done: int, total: int) -> None:
            nonlocal tenths
            bars.update(task, completed=done, total=total)
            if not console.is_terminal and total >= 5000 and 10 * done // total > tenths:
                tenths = 10 * done // total
                typer.echo(f"{title}: {done:,} of {total:,}", err=True)

        yield advance
