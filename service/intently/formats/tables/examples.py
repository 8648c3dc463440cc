"""A table with a text column and a label column, as examples."""

from collections.abc import Iterable

from intently.formats.dataset import Skipped
from intently.formats.entries import (
    ClassEntry,
    Entries,
    ExampleEntry,
    GroupEntry,
    MultiLabelEntry,
    WarningEntry,
)
from intently.formats.errors import FileError, quoted
from intently.formats.options import ReadOptions
from intently.formats.parsing.delimited import Row
from intently.formats.tables.columns import GROUP, cell_at, subject_column, with_subject
from intently.formats.tables.label_lists import LabelLists
from intently.formats.tables.shape import CHOOSE, TableShape
from intently.text import is_blank

# Our CSV export has this third column when a row needs more than a text and a label.
KIND = "kind"
OUT_OF_SCOPE = "out of scope"
EMPTY_CLASS = "class without examples"

PRODIGY_ANSWERS = ("accept", "reject", "ignore")
NO_LABEL = "it has no label (the option blank_labels can import it as out of scope, or with the label above)"


def table_examples(shape: TableShape, first: list[Row], data: Iterable[Row], options: ReadOptions) -> Entries:
    """`first` is the sample in which the shape was found, and `data` all the rows below the header."""
    if shape.text == shape.label:
        raise FileError(
            "", f"the text and the label cannot be the same column. {CHOOSE}.", option="label_column"
        )
    for where, _ in first[: shape.start - (shape.header is not None)]:
        yield Skipped(where, "it stands above the table")
    header = shape.header or []
    kind_column = header.index(KIND) if KIND in header else None
    label_cells = [cell_at(cells, shape.label) for _, cells in first[shape.start :]]
    lists = LabelLists.of(cell_at(header, shape.label), label_cells, options.label_separator)
    yield from map(WarningEntry, lists.warnings)
    subject = subject_column(first[max(shape.start - 1, 0)][0], header, options.subject_column)
    answer_column = _answer_column(shape, first)
    group_column = next(
        (i for i in GROUP.matches(header) if i not in (shape.text, shape.label, subject)), None
    )
    above = None
    for where, cells in data:
        text, label, kind = (cell_at(cells, column) for column in (shape.text, shape.label, kind_column))
        if cells == header:
            yield Skipped(where, "it repeats the header")
            continue
        if answer_column is not None and (answer := cell_at(cells, answer_column)) != "accept":
            yield Skipped(where, not_accepted(answer))
            continue
        text = with_subject(cell_at(cells, subject), text)
        if (
            is_blank(label)
            and kind != OUT_OF_SCOPE
            and options.blank_labels == "above"
            and not is_blank(text)
        ):
            label = above or ""
        if is_blank(label):
            yield (
                ExampleEntry(where, text, None)
                if kind == OUT_OF_SCOPE
                else unlabelled(where, text, None, options)
            )
        elif kind == EMPTY_CLASS and not text:
            yield from (ClassEntry(where, name) for name in lists.split(label))
        else:
            above = label
            yield MultiLabelEntry(where, text, lists.split(label))
        if (group := cell_at(cells, group_column)) and not is_blank(label):
            yield from (GroupEntry(where, name, group) for name in lists.split(label))


def labelled(
    where: str, text: str, labels: list[str], options: ReadOptions
) -> MultiLabelEntry | ExampleEntry | Skipped:
    """A labelling tool's row, where no label may only mean that nobody has come to it."""
    labels = [label for label in labels if not is_blank(label)]
    return MultiLabelEntry(where, text, labels) if labels else unlabelled(where, text, None, options)


def not_accepted(answer: object) -> str:
    return f"its answer is {quoted(answer)}, not 'accept'" if answer else "it has no answer yet"


def _answer_column(shape: TableShape, first: list[Row]) -> int | None:
    """Prodigy's rows, saved as a table, still say which labels were rejected."""
    header = shape.header or []
    if "answer" not in header or (column := header.index("answer")) in (shape.text, shape.label):
        return None
    answers = {cell_at(cells, column) for _, cells in first[shape.start :]} - {""}
    return column if "accept" in answers and answers.issubset(PRODIGY_ANSWERS) else None


def unlabelled(where: str, text: str, above: str | None, options: ReadOptions) -> ExampleEntry | Skipped:
    """A blank label may mean "none of these", "as above" or "not done yet". Only the user knows which."""
    if options.blank_labels == "out_of_scope" or is_blank(text):
        return ExampleEntry(where, text, None)
    if options.blank_labels == "above" and above is not None:
        return ExampleEntry(where, text, above)
    return Skipped(where, NO_LABEL)
