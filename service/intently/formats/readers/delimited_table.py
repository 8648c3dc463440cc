"""CSV and TSV, with a header or, as Watson writes them, without."""

from itertools import chain

from intently.formats.entries import (
    Entries,
    FormatEntry,
)
from intently.formats.input_file import InputFile
from intently.formats.tables.class_columns import class_column_examples
from intently.formats.tables.delimited import delimited_rows, refuse_extra_cells, refuse_joined_rows
from intently.formats.tables.examples import table_examples
from intently.formats.tables.shape import find_shape, sample


def read(file: InputFile) -> Entries:
    delimiter, rows = delimited_rows(file)
    first, rest = sample(rows)
    format = "tsv" if delimiter == "\t" else "csv"
    if file.options.layout == "columns":
        yield from class_column_examples(first, rest)
        yield FormatEntry(format)
        return
    shape = find_shape(file.name, first, file.options)
    yield FormatEntry("watson_csv" if shape.header is None else format)
    data = refuse_extra_cells(chain(first[shape.start :], rest), shape, first, delimiter)
    # Where every cell is quoted, the parser itself notices a missing mark.
    is_all_quoted = file.text.count(f'"{delimiter}"') >= len(first) - 1
    if not is_all_quoted and file.options.format is None:
        data = refuse_joined_rows(data, shape, first, delimiter)
    yield from table_examples(shape, first, data, file.options)
