"""CSV and TSV, with a header or, as Watson writes them, without."""

from collections.abc import Iterable

from intently.formats.entries import Entries, FormatEntry
from intently.formats.input_file import InputFile
from intently.formats.parsing.delimited import Row
from intently.formats.tables.delimited import delimited_rows, refuse_extra_cells, refuse_joined_rows
from intently.formats.tables.layouts import read_table
from intently.formats.tables.shape import TableShape


def read(file: InputFile) -> Entries:
    delimiter, rows = delimited_rows(file)
    format = "tsv" if delimiter == "\t" else "csv"

    def check(data: Iterable[Row], shape: TableShape, first: list[Row]) -> Iterable[Row]:
        nonlocal format
        format = "watson_csv" if shape.header is None else format
        data = refuse_extra_cells(data, shape, first, delimiter)
        # Where every cell is quoted, the parser itself notices a missing mark.
        is_all_quoted = file.text.count(f'"{delimiter}"') >= len(first) - 1
        return (
            data
            if is_all_quoted or file.options.format
            else refuse_joined_rows(data, shape, first, delimiter)
        )

    yield from read_table(file.name, rows, file.options, check)
    yield FormatEntry(format)
