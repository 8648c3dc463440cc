"""Excel workbooks. A cell is read as the text that it shows."""

import datetime
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, pairwise
from pathlib import PurePosixPath
from typing import Any

from intently.formats.errors import (
    FileError,
    check_count,
    check_size,
    place,
    quoted,
)
from intently.formats.parsing.archive import ZipArchive
from intently.formats.parsing.budget import Budget
from intently.settings import MEGABYTE

# The rows of a sheet that are not empty, each with its number from 1.
SheetRows = Iterator[tuple[int, list[str]]]

MAX_ROWS = 1_048_576
MAX_SHEETS = 1000
MAX_FILLER_BYTES = 2 * MEGABYTE
MAX_ROW_TAGS = 300_000
ROW_END = re.compile(rb"row>|\Z")
MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})([0-9]{1,7}):[A-Z]{1,3}([0-9]{1,7})"')
# How the format writes a character that XML cannot hold, such as a carriage return.
ESCAPED = re.compile(r"_x(00[01][0-9A-F])_")
PADDED = re.compile(r"(0{1,30})(?:\.(0{1,30}))?")


class XlsxWorkbook:
    def __init__(self, archive: ZipArchive, budget: Budget) -> None:
        self._archive = archive
        self._budget = budget
        self._cells = 0
        self._characters = 0

    def sheets(self) -> dict[str, SheetRows]:
        # openpyxl takes longer to import than most files take to read.
        from openpyxl.reader.excel import ExcelReader

        self._archive.check_all(MAX_FILLER_BYTES)
        limits = self._budget.limits
        # Unlike the sheets, these parts are loaded whole.
        for part, limit in [("sharedStrings", 2 * limits.values), ("styles", 500_000), ("workbook", 200_000)]:
            if (path := PurePosixPath(f"xl/{part}.xml")) in self._archive:
                check_count(self._archive.name, self._archive.read(path).count(b"<"), limit, "tags", limits)
        with self._damage_reported():
            reader = ExcelReader(
                io.BytesIO(self._archive.data), read_only=True, data_only=True, keep_links=False
            )
            reader.read_manifest()
            reader.read_workbook()
            parts = {sheet.name: relation.target for sheet, relation in reader.parser.find_sheets()}
            if len(reader.parser.sheets) > min(MAX_SHEETS, len(set(parts.values()))):
                raise ValueError("sheets that repeat would be read again and again")
            reader.read()
            return {sheet.title: self._rows(sheet, parts[sheet.title]) for sheet in reader.wb.worksheets}

    def _rows(self, sheet: Any, part: str) -> SheetRows:
        where = place(self._archive.name, f"sheet {quoted(sheet.title)}")
        limits = self._budget.limits
        with self._damage_reported():
            merges = _merges(self._checked_sheet(where, part))
            # Each column's merged value, and the last row that it covers.
            spans: dict[int, tuple[str, int]] = {}
            # Many programs state the sheet's size wrongly, and openpyxl would stop there.
            sheet.reset_dimensions()
            for number, row in enumerate(sheet.iter_rows(), 1):
                self._cells += 1 + len(row) + len(spans)
                check_count(where, number, MAX_ROWS, "rows", limits)
                check_count(where, self._cells, limits.cells, "cells", limits)
                cells = {
                    i: self._counted(_shown(cell)) for i, cell in enumerate(row) if cell.value is not None
                }
                for column, last in merges.get(number, ()):
                    spans[column] = cells.get(column, ""), last
                spans = {column: span for column, span in spans.items() if span[1] >= number}
                if cells:
                    cells |= {column: self._counted(value) for column, (value, _) in spans.items()}
                    yield number, [cells.get(i, "") for i in range(max(cells) + 1)]

    def _counted(self, text: str) -> str:
        """A text is stored once however many cells show it, so the file's size does not bound them."""
        self._characters += len(text)
        check_size(self._characters, self._budget.limits.unpacked_bytes, "the text in the workbook's cells")
        return text

    def _checked_sheet(self, where: str, part: str) -> bytes:
        """openpyxl lets go of a row's tags only at its end."""
        xml, limits = self._archive.read(PurePosixPath(part)), self._budget.limits
        self._budget.spend(where, xml.count(b"<"), limits.cells // 2, "tags")
        for start, end in pairwise(chain([0], map(re.Match.end, ROW_END.finditer(xml)))):
            if end - start > MAX_ROW_TAGS:
                check_count(where, xml.count(b"<", start, end), MAX_ROW_TAGS, "tags in one place", limits)
        return xml

    @contextmanager
    def _damage_reported(self) -> Iterator[None]:
        try:
            yield
        except FileError:
            raise
        # openpyxl has no error type of its own: bad XML raises whatever it trips over.
        except Exception as error:
            problem = "the workbook is damaged. Open it in a spreadsheet and save it again, as xlsx or CSV."
            raise FileError(self._archive.name, problem, code="damaged_file") from error


def _merges(xml: bytes) -> dict[int, list[tuple[int, int]]]:
    """For each row, the column and the last row of the merged cells that start in it."""
    from openpyxl.utils import column_index_from_string

    merges: dict[int, list[tuple[int, int]]] = {}
    for column, first, last in MERGED.findall(xml):
        merges.setdefault(int(first), []).append((column_index_from_string(column.decode()) - 1, int(last)))
    return merges


def _shown(cell: Any) -> str:
    value = cell.value
    if cell.data_type == "e":
        # The row is then reported for its missing text or label, and `#N/A` becomes no class.
        return ""
    if isinstance(value, str):
        return ESCAPED.sub(lambda match: chr(int(match[1], 16)), value)
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int | float):
        if padded := PADDED.fullmatch(cell.number_format):
            return f"{value:0{len(padded[0])}.{len(padded[2] or '')}f}"
        if cell.number_format.endswith("%"):
            return f"{value * 100:.15g}%"
        return str(value) if isinstance(value, int) else f"{value:.15g}"
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return str(value)
