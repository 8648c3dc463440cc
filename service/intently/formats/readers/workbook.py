"""A spreadsheet: a table on one of its sheets, or on all."""

from intently.formats.dataset import Skipped
from intently.formats.entries import Entries
from intently.formats.input_file import InputFile
from intently.formats.parsing.delimited import Row
from intently.formats.tables.class_rows import find_class_rows
from intently.formats.tables.layouts import read_table
from intently.formats.tables.shape import find_header
from intently.formats.tables.sheets import OTHER_SHEET, chosen_sheets


def read(file: InputFile) -> Entries:
    options = file.options

    def has_header(rows: list[Row]) -> bool:
        found = find_header(rows, options), find_class_rows(rows, options)
        return options.layout != "columns" and found != (None, None)

    for where, rows in chosen_sheets(file, has_header):
        yield from [Skipped(where, OTHER_SHEET)] if rows is None else read_table(where, rows, options)
