"""Rows of cells, from a delimited file or a sheet, as examples."""

from collections.abc import Iterable
from itertools import chain

from intently.formats.collector import Collector
from intently.formats.errors import FileError
from intently.formats.layout import CHOOSE, Layout, Row, cell_at
from intently.text import is_blank

# Our CSV export has this third column when a row needs more than a text and a label.
KIND = "kind"
OUT_OF_SCOPE = "out of scope"
EMPTY_CLASS = "class without examples"

NO_LABEL = "it has no label (blank_labels=out_of_scope or blank_labels=above would import it)"


def read_table(layout: Layout, first: list[Row], rest: Iterable[Row], out: Collector) -> None:
    if layout.text == layout.label:
        raise FileError("", f"the text and the label cannot be the same column. {CHOOSE}.")
    for where, _ in first[: layout.start - (layout.header is not None)]:
        out.skip(where, "it stands above the table")
    header = layout.header or []
    kind_column = header.index(KIND) if KIND in header else None
    above = None
    for where, cells in chain(first[layout.start :], rest):
        text, label, kind = (cell_at(cells, column) for column in (layout.text, layout.label, kind_column))
        if cells == header:
            out.skip(where, "it repeats the header")
        elif is_blank(label):
            if kind == OUT_OF_SCOPE:
                out.add(where, text, None)
            else:
                add_unlabelled(where, text, above, out)
        elif kind == EMPTY_CLASS and not text:
            out.add_class(where, label)
        else:
            above = label
            out.add(where, text, label)


def add_unlabelled(where: str, text: str, above: str | None, out: Collector) -> None:
    """A blank label may mean "none of these", "as above" or "not done yet". Only the user knows which."""
    if out.options.blank_labels == "out_of_scope" or is_blank(text):
        out.add(where, text, None)
    elif out.options.blank_labels == "above" and above is not None:
        out.add(where, text, above)
    else:
        out.skip(where, NO_LABEL)
