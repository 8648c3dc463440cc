"""A table with a class in each column: the header holds the names, and the examples stand below."""

from collections.abc import Iterable
from itertools import chain

from intently.formats.dataset import Skipped
from intently.formats.entries import Entries, ExampleEntry, IntentEntry
from intently.formats.errors import FileError, quoted
from intently.formats.parsing.delimited import Row
from intently.formats.tables.columns import cell_at, filled_columns


def class_column_examples(first: list[Row], rest: Iterable[Row]) -> Entries:
    # A title has one cell.
    start = next((i for i, (_, cells) in enumerate(first) if len(filled_columns(cells)) > 1), 0)
    for where, _ in first[:start]:
        yield Skipped(where, "it stands above the table")
    if not first:
        return
    where, header = first[start]
    for column in filled_columns(header):
        yield IntentEntry(f"{where}, column {column + 1}", header[column])
    for where, cells in chain(first[start + 1 :], rest):
        if cells == header:
            yield Skipped(where, "it repeats the header")
            continue
        for column in filled_columns(cells):
            at, name = f"{where}, column {column + 1}", cell_at(header, column)
            if not name.strip():
                raise FileError(
                    at,
                    f"{quoted(cells[column])} stands in a column with no name. Name the column in the first "
                    "row, or put quotes around a text that contains the separator.",
                )
            yield ExampleEntry(at, cells[column], name)
