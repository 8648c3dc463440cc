"""CSV and TSV as rows of cells."""

import csv
import re
from collections.abc import Iterator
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


def parse_rows(name: str, text: str, delimiter: str) -> Iterator[Row]:
    """Blank rows too."""
    is_unquoted = delimiter in ("\t", ONE_COLUMN) and _quotes_are_text(text, delimiter)
    quoting = csv.QUOTE_NONE if is_unquoted else csv.QUOTE_MINIMAL
    for number, cells in _records(name, text, delimiter, strict=True, quoting=quoting):
        if "'" in "".join(cells):
            cells = [cell[1:] if cell[:1] == "'" and FORMULA.match(cell) else cell for cell in cells]
        yield place(name, f"line {number}"), cells


def preview_rows(text: str, delimiter: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(FileError):
        filled = (cells for _, cells in _records("", text[:100_000], delimiter) if any(cells))
        rows.extend(("", cells) for cells in islice(filled, 200))
    return rows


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
            yield number, cells
            number, size = reader.line_num + 1, 0
    except csv.Error as error:
        cause = "a cell is far too long, or " if "limit" in str(error) else ""
        raise FileError(
            place(name, f"line {number}"),
            f"{cause}a quotation mark is not closed where its cell ends. Put quotes around the whole cell, "
            "and double each quotation mark inside it.",
            code="unclosed_quote",
        ) from None


def _quotes_are_text(text: str, delimiter: str) -> bool:
    """TSV and plain lines often have no quoting, and then a text may begin with a quotation mark."""
    try:
        for _ in _records("", text, delimiter, strict=True) if '"' in text else ():
            pass
    except FileError:
        return True
    return False
