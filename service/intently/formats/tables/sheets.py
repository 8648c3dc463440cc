"""The sheets of an xlsx, xls or ods workbook as tables, and which of them to read."""

from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import PurePosixPath

from intently.formats.errors import (
    FileError,
    UnrelatedFileError,
    check_count,
    check_size,
    listed,
    place,
    quoted,
)
from intently.formats.input_file import InputFile
from intently.formats.parsing.archive import is_zip
from intently.formats.parsing.child_process import ParserFailed, parse_in_child
from intently.formats.parsing.delimited import Row
from intently.settings import MEGABYTE

# The rows of a sheet that are not empty, each with its number from 1.
SheetRows = Iterator[tuple[int, list[str]]]

ODS_MEDIA_TYPE = b"application/vnd.oasis.opendocument.spreadsheet"
PREVIEW_ROWS = 50
MAX_SHEETS = 1000
MAX_FILLER_BYTES = 2 * MEGABYTE
OTHER_SHEET = "it is not the sheet with the examples (the option sheet can choose it)"


def is_xlsx(file: InputFile) -> bool:
    return PurePosixPath("xl/workbook.xml") in file.archive


def is_ods(file: InputFile) -> bool:
    path = PurePosixPath("mimetype")
    return path in file.archive and file.archive.read(path).startswith(ODS_MEDIA_TYPE)


def chosen_sheets(
    file: InputFile, has_header: Callable[[list[Row]], bool]
) -> Iterator[tuple[str, Iterator[Row] | None]]:
    """Each sheet that is not empty: its place, and its rows unless it is to be skipped."""
    sheets = _sheets(file)
    previews = {title: list(islice(rows, PREVIEW_ROWS)) for title, rows in sheets.items()}
    filled = {title: [("", cells) for _, cells in rows] for title, rows in previews.items() if rows}
    chosen = _choose(file, filled, has_header)
    for title in filled:
        where = place(file.name, f"sheet {quoted(title)}")
        yield where, _placed(where, chain(previews[title], sheets[title])) if title in chosen else None


def _sheets(file: InputFile) -> dict[str, SheetRows]:
    name, limits = file.name, file.limits
    if is_zip(file.data):
        file.archive.check_all(MAX_FILLER_BYTES)
    try:
        workbook = parse_in_child(
            "workbook_cells", name, file.data, file.budget, limits.cells, limits.unpacked_bytes, MAX_SHEETS
        )
    except ParserFailed:
        raise FileError(
            name,
            "the workbook is damaged, has a password, or has cells too far apart. Open the .xlsx, .xls or "
            ".ods in a spreadsheet, and save the table alone as xlsx or CSV, with no password.",
            code="damaged_file",
        ) from None
    file.budget.spend(name, workbook["cells"], limits.cells, "cells")
    check_size(workbook["characters"], limits.unpacked_bytes, "the text in the workbook's cells")
    check_count(name, len(workbook["sheets"]), MAX_SHEETS, "sheets", limits)
    return {title: iter(rows) for title, rows in workbook["sheets"].items()}


def _placed(where: str, rows: SheetRows) -> Iterator[Row]:
    """With the empty rows between them, as a CSV has."""
    last = None
    for number, cells in rows:
        for empty in range((last or number) + 1, number):
            yield f"{where}, row {empty}", []
        last = number
        yield f"{where}, row {number}", cells


def _choose(
    file: InputFile, sheets: dict[str, list[Row]], has_header: Callable[[list[Row]], bool]
) -> list[str]:
    wanted = file.options.sheet
    if not sheets:
        raise UnrelatedFileError(file.name, "the workbook is empty.", cause="empty_workbook")
    if wanted is not None:
        if named := [title for title in sheets if title.casefold() == wanted.casefold()]:
            return named
        if wanted != "all":
            problem = f"the option sheet is {quoted(wanted)}, but the sheets are {listed(list(sheets))}."
            raise FileError(file.name, problem, option="sheet", choices=[*sheets, "all"])
    tables = [title for title, rows in sheets.items() if has_header(rows)]
    tables = tables or [title for title, rows in sheets.items() if any(len(row[1]) > 1 for row in rows)]
    if len(tables) > 1 and wanted is None:
        raise FileError(
            file.name,
            f"the sheets {listed(tables)} may all hold examples. "
            "Pass the option sheet with a name, or with all.",
            option="sheet",
            choices=[*tables, "all"],
        )
    return tables or list(sheets)[: None if wanted else 1]
