"""A table with a text column and a label column, as examples."""

from collections.abc import Iterable
from itertools import chain

from intently.formats.dataset import Skipped
from intently.formats.entries import (
    ClassEntry,
    Entries,
    ExampleEntry,
)
from intently.formats.errors import FileError
from intently.formats.options import ReadOptions
from intently.formats.parsing.delimited import Row
from intently.formats.tables.shape import CHOOSE, TableShape, cell_at
from intently.text import is_blank

# Our CSV export has this third column when a row needs more than a text and a label.
KIND = "kind"
OUT_OF_SCOPE = "out of scope"
EMPTY_CLASS = "class without examples"

NO_LABEL = "it has no label (blank_labels=out_of_scope or blank_labels=above would import it)"


def table_examples(shape: TableShape, first: list[Row], rest: Iterable[Row], options: ReadOptions) -> Entries:
    if shape.text == shape.label:
        raise FileError("", f"the text and the label cannot be the same column. {CHOOSE}.")
    for where, _ in first[: shape.start - (shape.header is not None)]:
        yield Skipped(where, "it stands above the table")
    header = shape.header or []
    kind_column = header.index(KIND) if KIND in header else None
    above = None
    for where, cells in chain(first[shape.start :], rest):
        text, label, kind = (cell_at(cells, column) for column in (shape.text, shape.label, kind_column))
        if cells == header:
            yield Skipped(where, "it repeats the header")
        elif is_blank(label):
            if kind == OUT_OF_SCOPE:
                yield ExampleEntry(where, text, None)
            else:
                yield unlabelled(where, text, above, options)
        elif kind == EMPTY_CLASS and not text:
            yield ClassEntry(where, label)
        else:
            above = label
            yield ExampleEntry(where, text, label)


def unlabelled(where: str, text: str, above: str | None, options: ReadOptions) -> ExampleEntry | Skipped:
    """A blank label may mean "none of these", "as above" or "not done yet". Only the user knows which."""
    if options.blank_labels == "out_of_scope" or is_blank(text):
        return ExampleEntry(where, text, None)
    if options.blank_labels == "above" and above is not None:
        return ExampleEntry(where, text, above)
    return Skipped(where, NO_LABEL)
