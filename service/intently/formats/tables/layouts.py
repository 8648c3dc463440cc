"""A table's examples, in whichever way it lays them out."""

from collections.abc import Callable, Iterable
from itertools import chain

from intently.formats.entries import Entries
from intently.formats.options import ReadOptions
from intently.formats.parsing.delimited import Row
from intently.formats.tables.class_columns import class_column_examples
from intently.formats.tables.class_rows import class_row_examples, find_class_rows
from intently.formats.tables.examples import table_examples
from intently.formats.tables.shape import TableShape, find_shape, sample

# It is given the rows below the header, their shape and the sample, and passes on those that are sound.
RowCheck = Callable[[Iterable[Row], TableShape, list[Row]], Iterable[Row]]


def read_table(
    name: str, rows: Iterable[Row], options: ReadOptions, check: RowCheck | None = None
) -> Entries:
    first, rest = sample(rows)
    if options.layout == "columns":
        yield from class_column_examples(first, rest)
    elif (header := find_class_rows(first, options)) is not None:
        yield from class_row_examples(first, header, rest, options)
    else:
        shape = find_shape(name, first, options)
        data = chain(first[shape.start :], rest)
        yield from table_examples(shape, first, check(data, shape, first) if check else data, options)
