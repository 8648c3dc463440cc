"""CSV and TSV, with a header or, as Watson writes them, without."""

from itertools import chain

from intently.formats.entries import (
    Entries,
    FormatEntry,
)
from intently.formats.input_file import InputFile
from intently.formats.tables.delimited import delimited_rows, refuse_extra_cells
from intently.formats.tables.examples import table_examples
from intently.formats.tables.shape import find_shape, sample


def read(file: InputFile) -> Entries:
    delimiter, rows = delimited_rows(file)
    first, rest = sample(rows)
    shape = find_shape(file.name, first, file.options)
    yield FormatEntry("watson_csv" if shape.header is None else "tsv" if delimiter == "\t" else "csv")
    data = refuse_extra_cells(chain(first[shape.start :], rest), shape, first, delimiter)
    yield from table_examples(shape, first[: shape.start], data, file.options)
