"""A spreadsheet: a table on one of its sheets, or on all."""

from itertools import chain

from intently.formats.dataset import Skipped
from intently.formats.entries import Entries
from intently.formats.input_file import InputFile
from intently.formats.tables.class_columns import class_column_examples
from intently.formats.tables.examples import table_examples
from intently.formats.tables.shape import find_header, find_shape, sample
from intently.formats.tables.sheets import OTHER_SHEET, chosen_sheets


def read(file: InputFile) -> Entries:
    options = file.options
    is_by_column = options.layout == "columns"
    sheets = chosen_sheets(file, lambda rows: not is_by_column and find_header(rows, options) is not None)
    for where, rows in sheets:
        if rows is None:
            yield Skipped(where, OTHER_SHEET)
            continue
        first, rest = sample(rows)
        if is_by_column:
            yield from class_column_examples(first, rest)
        else:
            shape = find_shape(where, first, options)
            yield from table_examples(shape, first, chain(first[shape.start :], rest), options)
