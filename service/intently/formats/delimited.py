"""CSV and TSV, with a header or, as Watson writes them, without."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from intently.formats.collector import Collector
from intently.formats.dataset import Dataset
from intently.formats.errors import FileError, place
from intently.formats.layout import Layout, Row, find_header, find_layout, sample
from intently.formats.options import ReadOptions
from intently.formats.table import EMPTY_CLASS, KIND, OUT_OF_SCOPE, read_table

# In a tie the first wins: commas are the likeliest to stand inside a text.
DELIMITERS = "\t;|,"
LINE = re.compile(r"[^\r\n]++\r?\n?|\r\n?|\n")
MAX_ROW_CHARACTERS = 1_000_000  # split into cells, a row can take thirty times its size
SEPARATOR_LINE = re.compile(r'"?sep=([^\w"\r\n])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
# A spreadsheet runs such a cell as a formula, unless an apostrophe comes first. A text that starts
# with apostrophes of its own gets one more, so that removing one always gives the text back.
FORMULA = re.compile(r"'*[=+\-@\t\r＝＋－＠]")


def has_header(text: str, options: ReadOptions) -> bool:
    return any(find_header(_preview(text, delimiter), options) is not None for delimiter in DELIMITERS)


def read_delimited(name: str, text: str, out: Collector) -> None:
    limits = out.limits
    out.spend(name, max(text.count("\n"), text.count("\r")), limits.values, "lines")
    delimiter = out.options.delimiter
    if declared := SEPARATOR_LINE.match(text):
        delimiter, text = delimiter or declared[1], text[declared.end() :]
    delimiter = delimiter or _find_delimiter(text, out.options)
    out.spend(name, text.count(delimiter), limits.cells, "cells")
    first, rest = sample(_rows(name, text, delimiter))
    layout = find_layout(name, first, out.options)
    out.found("watson_csv" if layout.header is None else "tsv" if delimiter == "\t" else "csv")
    data = _refuse_spilled(chain(first[layout.start :], rest), layout, first, delimiter)
    read_table(layout, first[: layout.start], data, out)


def write_csv(dataset: Dataset) -> str:
    rows = [[text, label or "", "" if label else OUT_OF_SCOPE] for text, label in dataset.rows()]
    rows += [["", entry.name, EMPTY_CLASS] for entry in dataset.classes if not entry.examples]
    header = ["text", "label", KIND]
    width = 3 if any(row[2] or row[:2] == header[:2] for row in rows) else 2
    file = io.StringIO()
    # Excel reads a file as UTF-8 only after a BOM.
    file.write("\ufeff" + ",".join(header[:width]) + "\r\n")
    # Quotes keep `a;=1+1` one cell for a spreadsheet that splits on semicolons too.
    csv.writer(file, quoting=csv.QUOTE_ALL).writerows(
        ["'" + cell if FORMULA.match(cell) else cell for cell in row[:width]] for row in rows
    )
    return file.getvalue()


def _records(name: str, text: str, delimiter: str, **dialect: Any) -> Iterator[tuple[int, list[str]]]:
    """Each row's cells, after the number of its first line."""
    number, size = 1, 0

    def lines() -> Iterator[str]:  # a StringIO would copy the text at four bytes a character
        nonlocal size
        for line in map(re.Match.group, LINE.finditer(text)):
            if (size := size + len(line)) > MAX_ROW_CHARACTERS:
                problem = f"the row has more than {MAX_ROW_CHARACTERS:,} characters. Is this a table?"
                raise FileError(place(name, f"line {number}"), problem)
            yield line

    reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True, **dialect)
    try:
        for cells in reader:
            if cells:
                yield number, cells
            number, size = reader.line_num + 1, 0
    except csv.Error as error:
        cause = "a cell is far too long, or " if "limit" in str(error) else ""
        raise FileError(
            place(name, f"line {number}"),
            f"{cause}a quotation mark is not closed where its cell ends. Put quotes around the whole cell, "
            "and double each quotation mark inside it.",
        ) from None


def _preview(text: str, delimiter: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(FileError):
        filled = (cells for _, cells in _records("", text[:100_000], delimiter) if any(cells))
        rows.extend(("", cells) for cells in islice(filled, 200))
    return rows


def _find_delimiter(text: str, options: ReadOptions) -> str:
    def fit(delimiter: str) -> tuple[float, int]:
        rows = _preview(text, delimiter)
        header = find_header(rows, options)
        widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
        return float("-inf") if header is None else -header, max(widths.values(), default=0)

    return max(DELIMITERS, key=fit)


def _quotes_are_text(text: str) -> bool:
    """Many programs write TSV with no quoting, and then a text may begin with a quotation mark."""
    try:
        for _ in _records("", text, "\t", strict=True) if '"' in text else ():
            pass
    except FileError:
        return True
    return False


def _rows(name: str, text: str, delimiter: str) -> Iterator[Row]:
    quoting = csv.QUOTE_NONE if delimiter == "\t" and _quotes_are_text(text) else csv.QUOTE_MINIMAL
    for number, cells in _records(name, text, delimiter, strict=True, quoting=quoting):
        if whole := "".join(cells).strip():
            if "'" in whole:
                cells = [cell[1:] if cell[:1] == "'" and FORMULA.match(cell) else cell for cell in cells]
            yield place(name, f"line {number}"), cells


def _refuse_spilled(rows: Iterable[Row], layout: Layout, first: list[Row], delimiter: str) -> Iterator[Row]:
    """An unquoted separator in a text moves the later cells along, and half the text becomes a label."""
    widths = Counter(len(cells) for _, cells in first[layout.start :])
    usual = min(widths, key=lambda width: (-widths[width], width), default=0)
    columns = len(layout.header) if layout.header else usual
    named = [column for column, cell in enumerate(layout.header or []) if cell.strip()]
    last = max(layout.text, layout.label, *named)
    for where, cells in rows:
        # A blank last cell is a stray separator, unless it may be a third column that was moved along.
        if len(cells) > columns and ("".join(cells[last + 1 :]).strip() or (len(cells) > usual and last > 1)):
            raise FileError(
                where,
                f"the row has {len(cells)} cells, but the table has {columns} columns. "
                f"Put quotes around a text that contains {delimiter!r}.",
            )
        yield where, cells
