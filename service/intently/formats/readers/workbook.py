"""A spreadsheet: a table on one of its sheets, or on all."""

from pathlib import PurePosixPath

from intently.formats.dataset import Skipped
from intently.formats.entries import (
    Entries,
)
from intently.formats.errors import FileError, UnrelatedFileError, listed, place, quoted
from intently.formats.input_file import InputFile
from intently.formats.options import ReadOptions
from intently.formats.parsing.delimited import Row
from intently.formats.parsing.xlsx import XlsxWorkbook
from intently.formats.tables.examples import table_examples
from intently.formats.tables.shape import find_header, find_shape, sample


def claims(file: InputFile) -> bool:
    return PurePosixPath("xl/workbook.xml") in file.archive


def read(file: InputFile) -> Entries:
    sheets = XlsxWorkbook(file.archive, file.budget).sheets()
    tables = {title: sample(rows) for title, rows in sheets.items()}
    tables = {title: table for title, table in tables.items() if table[0]}
    chosen = _choose(file.name, {title: first for title, (first, _) in tables.items()}, file.options)
    for title, (first, rest) in tables.items():
        where = place(file.name, f"sheet {quoted(title)}")
        if title in chosen:
            shape = find_shape(where, first, file.options)
            yield from table_examples(shape, first, rest, file.options)
        else:
            yield Skipped(where, "it is not the sheet with the examples (pass sheet to read it)")


def _choose(name: str, sheets: dict[str, list[Row]], options: ReadOptions) -> list[str]:
    wanted = options.sheet
    if not sheets:
        raise UnrelatedFileError(name, "the workbook is empty.")
    if wanted is not None:
        if named := [title for title in sheets if title.casefold() == wanted.casefold()]:
            return named
        if wanted != "all":
            raise FileError(
                name, f"the option sheet is {quoted(wanted)}, but the sheets are {listed(list(sheets))}."
            )
    tables = [title for title, rows in sheets.items() if find_header(rows, options) is not None]
    tables = tables or [title for title, rows in sheets.items() if any(len(row[1]) > 1 for row in rows)]
    if len(tables) > 1 and wanted is None:
        problem = f"the sheets {listed(tables)} may all hold examples. Pass sheet with a name, or sheet=all."
        raise FileError(name, problem)
    return tables or list(sheets)[:1]
