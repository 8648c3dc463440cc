"""Finds a delimited file's separator."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from intently.formats.errors import FileError
from intently.formats.input_file import InputFile
from intently.formats.options import ReadOptions
from intently.formats.parsing.delimited import Row, parse_rows, preview_rows
from intently.formats.tables.shape import TableShape, find_header

# In a tie the first wins: commas are the likeliest to stand inside a text.
DELIMITERS = "\t;|,"
SEPARATOR_LINE = re.compile(r'"?sep=([^\w"\r\n])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)


def has_header(text: str, options: ReadOptions) -> bool:
    return any(find_header(preview_rows(text, delimiter), options) is not None for delimiter in DELIMITERS)


def delimited_rows(file: InputFile) -> tuple[str, Iterator[Row]]:
    """The separator, and the rows."""
    text, delimiter = file.text, file.options.delimiter
    file.budget.spend(file.name, max(text.count("\n"), text.count("\r")), file.limits.values, "lines")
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
            )
        yield where, cells


def _find_delimiter(text: str, options: ReadOptions) -> str:
    def fit(delimiter: str) -> tuple[float, int]:
        rows = preview_rows(text, delimiter)
        header = find_header(rows, options)
        widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
        return float("-inf") if header is None else -header, max(widths.values(), default=0)

    return max(DELIMITERS, key=fit)
