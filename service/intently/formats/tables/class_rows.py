"""A table with a class in each row, under a header such as `Intent, Example 1, Example 2`."""

from collections.abc import Iterable, Sequence
from itertools import chain

from intently.formats.dataset import Skipped
from intently.formats.entries import Entries, ExampleEntry, IntentEntry
from intently.formats.options import ReadOptions
from intently.formats.parsing.delimited import Row
from intently.formats.tables.columns import LABEL, TEXT, cell_at, filled_columns, header_key
from intently.formats.tables.examples import unlabelled
from intently.formats.tables.shape import HEADER_SEARCH_ROWS


def find_class_rows(rows: Sequence[Row], options: ReadOptions) -> int | None:
    """The index of such a header."""
    if options.text_column or options.header is False:
        return None
    for index, (_, cells) in enumerate(rows[:HEADER_SEARCH_ROWS]):
        if len(LABEL.matches(cells, options.label_column)) == 1:
            names = [header_key(cells[column]) for column in _example_columns(cells)]
            return index if len(names) > 1 and names[-1][-1].isdigit() else None
    return None


def class_row_examples(first: list[Row], start: int, rest: Iterable[Row], options: ReadOptions) -> Entries:
    for where, _ in first[:start]:
        yield Skipped(where, "it stands above the table")
    header, above = first[start][1], None
    [label_column], examples = LABEL.matches(header, options.label_column), set(_example_columns(header))
    for where, cells in chain(first[start + 1 :], rest):
        if cells == header:
            yield Skipped(where, "it repeats the header")
            continue
        if label := cell_at(cells, label_column).strip():
            above = label
            yield IntentEntry(where, label)
        for column in filled_columns(cells):
            # A class may have more examples than the header numbers.
            if column in examples or (column > max(examples) and not cell_at(header, column).strip()):
                at, text = f"{where}, column {column + 1}", cells[column]
                yield ExampleEntry(at, text, label) if label else unlabelled(at, text, above, options)


def _example_columns(header: list[str]) -> list[int]:
    return TEXT.matches([header_key(name).rstrip("0123456789") for name in header])
