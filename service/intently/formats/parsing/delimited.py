"""CSV and TSV as rows of cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from intently.formats.errors import FileError, place

# A row's place, and its cells.
Row = tuple[str, list[str]]

LINE = re.compile(r"[^\r\n]++\r?\n?|\r\n?|\n")
# As a separator, this leaves each row whole: no text holds it.
ONE_COLUMN = "\uffff"
MAX_ROW_CHARACTERS = 1_000_000  # split into cells, a row can take thirty times its size
# A spreadsheet runs such a cell as a formula, unless an apostrophe comes first. A text that starts
# with apostrophes of its own gets one more, so that removing one always gives the text back.
FORMULA = re.compile(r"'*[=+\-@\t\r＝＋－＠]")


csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))


def parse_rows(name: str, text: str, delimiter: str) -> Iterator[Row]:
    """Blank rows too."""
    is_unquoted = '"' in text and quotes_are_text(_lines(text), delimiter)
    return parse_lines(name, _lines(text), delimiter, is_unquoted=is_unquoted)


def parse_lines(
    name: str, lines: Iterable[str], delimiter: str, *, is_unquoted: bool, is_spaced: bool = True
) -> Iterator[Row]:
    """The lines keep their ends. With `is_spaced`, the spaces after a separator are no part of the cell."""
    quoting = csv.QUOTE_NONE if is_unquoted else csv.QUOTE_MINIMAL
    for number, cells in _records(name, lines, delimiter, is_spaced, strict=True, quoting=quoting):
        if "'" in "".join(cells):
            cells = [cell[1:] if cell[:1] == "'" and FORMULA.match(cell) else cell for cell in cells]
        yield place(name, f"line {number}"), cells


def preview_rows(text: str, delimiter: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(FileError):
        filled = (cells for _, cells in _records("", _lines(text[:100_000]), delimiter) if any(cells))
        rows.extend(("", cells) for cells in islice(filled, 200))
    return rows


def _lines(text: str) -> Iterator[str]:
    """A StringIO would copy the text at four bytes a character."""
    return map(re.Match.group, LINE.finditer(text))


def _records(
    name: str, lines: Iterable[str], delimiter: str, is_spaced: bool = True, **dialect: Any
) -> Iterator[tuple[int, list[str]]]:
    """Each row's cells, after the number of its first line."""
    number, size = 1, 0

    def counted() -> Iterator[str]:
        nonlocal size
        for line in lines:
            if (size := size + len(line)) > MAX_ROW_CHARACTERS:
                problem = f"the row has more than {MAX_ROW_CHARACTERS:,} characters. Is a quote left open?"
                raise FileError(place(name, f"line {number}"), problem)
            yield line

    reader = csv.reader(counted(), delimiter=delimiter, skipinitialspace=is_spaced, **dialect)
    try:
        for cells in reader:
            yield number, cells
            number, size = reader.line_num + 1, 0
    except csv.Error:
        raise FileError(
            place(name, f"line {number}"),
            "a quotation mark is not closed where its cell ends. Put quotes around the whole cell, "
            "and double each quotation mark inside it.",
            code="unclosed_quote",
        ) from None


def quotes_are_text(lines: Iterable[str], delimiter: str) -> bool:
    """TSV and plain lines often have no quoting, and then a text may begin with a quotation mark."""
    try:
        for _ in _records("", lines, delimiter, strict=True) if delimiter in ("\t", ONE_COLUMN) else ():
            pass
    except FileError:
        return True
    return False
