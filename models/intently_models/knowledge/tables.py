"""The rows of one knowledge file: TSV or CSV, perhaps gzipped, with a header or without."""

import csv
import gzip
import io
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from intently_models.errors import ModelError

MAX_BYTES = 256 * 1024**2
DELIMITERS = "\t;|,"  # in a tie the first wins: commas are the likeliest to stand inside a name
PREVIEW_ROWS = 50

# Each column's name, then what else a header may call it.
Columns = Sequence[Sequence[str]]
TRIPLE: Columns = (
    ("subject", "head", "entity", "source"),
    ("relation", "predicate", "relationship", "property", "attribute"),
    ("object", "tail", "concept", "target", "value"),
)
NAME: Columns = (("entity", "subject", "id"), ("name", "surface form", "alias"))


class _Row(NamedTuple):
    line: int
    cells: list[str]  # without the empty ones at the end
    n_cells: int  # with them


def read_table(path: Path, columns: Columns) -> list[tuple[str, ...]]:
    text = _read_text(path)
    delimiter = max(DELIMITERS, key=lambda one: _fit(path, text, one, columns))
    rows = _rows(path, text, delimiter)
    first = list(islice(rows, PREVIEW_ROWS))
    places, width = list(range(len(columns))), len(columns)
    for index, row in enumerate(first):
        if named := _header(row.cells, columns):
            places, width, first = named, len(row.cells), first[index + 1 :]
            break
        if sum(map(bool, row.cells)) == len(columns):
            break  # the data has begun: only titles stand above a header
    table = []
    for line, cells, n_cells in chain(first, rows):
        values = tuple(cells[place] if place < len(cells) else "" for place in places)
        if columns is NAME and not values[1] and n_cells > places[1]:
            continue  # an entity may have a blank name, as some of NELL's do
        if len(cells) > width or not all(values):
            raise ModelError(f"{path}, line {line}: {_fault(cells, values, columns, width)}")
        table.append(values)
    return table


def _read_text(path: Path) -> str:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise ModelError(f"{path} cannot be read: {error}") from error
    if len(data) > MAX_BYTES:
        raise ModelError(f"{path} holds more than {MAX_BYTES // 1024**2} MB of text, which is the limit.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ModelError(
            f"{path}, line {line}: the file is not UTF-8 text. Save it as UTF-8 (in Excel, 'CSV UTF-8')."
        ) from None


def _rows(path: Path, text: str, delimiter: str) -> Iterator[_Row]:
    """Without blank rows, comments and Excel's `sep=` line."""
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for raw in reader:
            if any("\n" in cell and delimiter in cell.partition("\n")[2] for cell in raw):
                raise csv.Error  # an open quotation mark has swallowed the next rows
            cells = [" ".join(cell.split()) for cell in raw]
            while cells and not cells[-1]:
                cells.pop()
            if cells and not (len(cells) == 1 and cells[0].startswith(("#", "sep="))):
                yield _Row(line, cells, len(raw))
            line = reader.line_num + 1
    except csv.Error:
        raise ModelError(
            f"{path}, line {line}: a cell is far too long, or a quotation mark is not closed. "
            "Put quotes around the whole cell, and double each quotation mark inside it."
        ) from None


def _fit(path: Path, text: str, delimiter: str, columns: Columns) -> tuple[bool, int, int]:
    rows: list[_Row] = []
    with suppress(ModelError):
        rows.extend(islice(_rows(path, text[:100_000], delimiter), PREVIEW_ROWS))
    return (
        any(_header(row.cells, columns) for row in rows),
        sum(len(row.cells) == len(columns) for row in rows),
        sum(len(row.cells) > 1 for row in rows),
    )


def _header(cells: list[str], columns: Columns) -> list[int] | None:
    """Where each column stands, if this row names them all."""
    labels = [cell.casefold().replace("_", " ").strip("#*: ") for cell in cells]
    places = []
    for names in columns:
        if not (found := [labels.index(name) for name in names if name in labels]):
            return None
        places.append(found[0])
    return places


def _fault(cells: list[str], values: tuple[str, ...], columns: Columns, width: int) -> str:
    wanted = ", ".join(names[0] for names in columns)
    if len(cells) > width:
        return (
            f"the row has {len(cells)} cells, not {width}. Put quotes around a cell with a separator. "
            f"A table with other columns needs a header that names these: {wanted}."
        )
    missing = columns[values.index("")][0]
    return f"the row has no {missing}. Each row needs: {wanted}, with tabs or commas between them."
