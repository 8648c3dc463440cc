"""Finds a delimited file's separator, and the rows that a missing quotation mark has damaged."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from intently.formats.errors import FileError
from intently.formats.input_file import InputFile
from intently.formats.options import ReadOptions
from intently.formats.parsing.delimited import Row, parse_rows, preview_rows
from intently.formats.tables.columns import cell_at
from intently.formats.tables.shape import TableShape, find_header

# In a tie the first wins: commas are the likeliest to stand inside a text.
DELIMITERS = "\t;|,"
NAME = re.compile(r"[^\W\d][\w./-]*")
LINE_BREAK = re.compile(r"[\r\n]+")
SEPARATOR_LINE = re.compile(r'"?sep=([^\w"\r\n])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)


def has_header(text: str, options: ReadOptions) -> bool:
    return any(find_header(preview_rows(text, delimiter), options) is not None for delimiter in DELIMITERS)


def delimited_rows(file: InputFile) -> tuple[str, Iterator[Row]]:
    """The separator, and the rows."""
    text, delimiter = file.text, file.options.delimiter
    file.count_lines()
    if declared := SEPARATOR_LINE.match(text):
        delimiter, text = delimiter or declared[1], text[declared.end() :]
    delimiter = delimiter or _find_delimiter(text, file.options)
    file.budget.spend(file.name, text.count(delimiter), file.limits.cells, "cells")
    return delimiter, parse_rows(file.name, text, delimiter)


def refuse_extra_cells(
    rows: Iterable[Row], shape: TableShape, first: list[Row], delimiter: str
) -> Iterator[Row]:
    """An unquoted separator in a text moves the later cells along, and half the text becomes a label."""
    widths = Counter(len(cells) for _, cells in first[shape.start :])
    usual = min(widths, key=lambda width: (-widths[width], width), default=0)
    columns = len(shape.header) if shape.header else usual
    named = [column for column, cell in enumerate(shape.header or []) if cell.strip()]
    last = max(shape.text, shape.label, *named)
    for where, cells in rows:
        # A blank last cell is a stray separator, unless it may be a third column that was moved along.
        if len(cells) > columns and ("".join(cells[last + 1 :]).strip() or (len(cells) > usual and last > 1)):
            raise FileError(
                where,
                f"the row has {len(cells)} cells, but the table has {columns} columns. "
                f"Put quotes around a text that contains {delimiter!r}.",
                code="extra_cells",
            )
        yield where, cells


def refuse_joined_rows(
    rows: Iterable[Row], shape: TableShape, first: list[Row], delimiter: str
) -> Iterator[Row]:
    """A quotation mark that is left open runs on to the next one, and makes one cell of the rows between."""
    known = {cell_at(cells, shape.label).strip() for _, cells in first} - {""}
    columns = len(shape.header or []) or max(shape.text, shape.label) + 1

    def label_of(line: str) -> str:
        cells = line.split(delimiter)
        # A separator in the text moves the cells after it along.
        moved = len(cells) - columns if shape.label > shape.text else 0
        return cell_at(cells, shape.label + moved) if len(cells) >= columns else ""

    def lines_of(cells: list[str]) -> list[str]:
        return [line for line in LINE_BREAK.split(delimiter.join(cells)) if line.strip()]

    def are_rows(cells: list[str], lines: list[str]) -> bool:
        # Whoever doubled a quotation mark knew how to quote.
        labels = map(label_of, lines if not any('"' in cell for cell in cells) else [""])
        return all(label.strip() in known or NAME.fullmatch(label) for label in labels)

    # Where texts plainly have line breaks, one whose lines happen to look like rows is a text too.
    has_breaks = any(len(lines := lines_of(cells)) > 1 and not are_rows(cells, lines) for _, cells in first)
    for where, cells in rows:
        lines = lines_of(cells)
        if (
            len(lines) > 1
            and are_rows(cells, lines)
            and (not has_breaks or set(map(label_of, lines)) <= known)
        ):
            raise FileError(
                where,
                f"a quotation mark is not closed, so {len(lines)} rows run together as one. Close it where "
                "its cell ends. If the line breaks belong to the text, pass the option format=csv.",
                code="unclosed_quote",
            )
        yield where, cells


def _find_delimiter(text: str, options: ReadOptions) -> str:
    def fit(delimiter: str) -> tuple[float, float]:
        rows = preview_rows(text, delimiter)
        header = find_header(rows, options)
        widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
        if options.layout == "columns":
            return len(rows[0][1]) if rows else 0, widths.total()
        # A share, since a wrong separator cuts a quoted text into a row for each of its lines.
        evenness = max(widths.values(), default=0) / max(len(rows), 1)
        return float("-inf") if header is None else -header, evenness

    return max(DELIMITERS, key=fit)
