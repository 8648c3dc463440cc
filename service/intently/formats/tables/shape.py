"""Where a table starts, whether it has a header, and which columns to read."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from intently.formats.errors import FileError, NoLabelsError, UnrelatedFileError, listed, quoted
from intently.formats.options import ReadOptions
from intently.formats.parsing.delimited import Row
from intently.formats.tables.columns import LABEL, MESSAGE, TEXT, ColumnRole, column_number, filled_columns
from intently.formats.tables.evidence import (
    are_names,
    look_like_labels,
    looks_like_class_columns,
    looks_like_header,
    looks_like_sentences,
)

HEADER_SEARCH_ROWS = 50
SAMPLE_ROWS = 1000
SAMPLE_CELLS = 100_000
MAX_COLUMNS = 16_384
CHOOSE = "Pass the options text_column and label_column, each a name or a number from 1"
AS_QUERIES = "Messages with no labels go to POST /queries."


@dataclass(frozen=True)
class TableShape:
    text: int
    label: int
    # The index of the first row of data, among the rows that are not empty.
    start: int
    header: list[str] | None = None


def sample(rows: Iterable[Row]) -> tuple[list[Row], Iterator[Row]]:
    """The first rows that are not empty, and the rest of them."""
    filled = (row for row in rows if "".join(row[1]).strip())
    first, size = [], 0
    for where, cells in islice(filled, SAMPLE_ROWS):
        if len(cells) > MAX_COLUMNS:
            raise FileError(where, f"the row has more than {MAX_COLUMNS:,} columns. Is this a table?")
        first.append((where, cells))
        if (size := size + len(cells)) > SAMPLE_CELLS:
            break
    return first, filled


def find_header(rows: Sequence[Row], options: ReadOptions) -> int | None:
    """The index of the first row that names a text column and a label column."""
    if options.header is False:
        return None
    # A column that is chosen by its number may be called anything.
    named = [(role, chosen) for role, chosen in _roles(options) if column_number(chosen) is None]
    named = named or _roles(ReadOptions())
    for index, (_, cells) in enumerate(rows[:HEADER_SEARCH_ROWS]):
        if len(cells) > 1 and all(role.matches(cells, chosen) for role, chosen in named):
            return index
    return None


def find_shape(name: str, rows: Sequence[Row], options: ReadOptions) -> TableShape:
    index = find_header(rows, options)
    if index is None:
        return _shape_without_names(name, rows, options)
    where, header = rows[index]
    text, label = (
        role.only(where, header, role.matches(header, chosen))
        if (at := column_number(chosen)) is None
        else at
        for role, chosen in _roles(options)
    )
    return TableShape(text, label, index + 1, header)


def _shape_without_names(name: str, rows: Sequence[Row], options: ReadOptions) -> TableShape:
    """Watson's `example,intent` with no header, or columns chosen by number."""
    start = next((i for i, (_, cells) in enumerate(rows) if len(filled_columns(cells)) > 1), None)
    if start is None:
        raise NoLabelsError(
            name,
            "the format is not recognised: it is no tool's export, nor a table with both a text and a "
            f"label column. {AS_QUERIES} For a table with an unusual separator, pass the option delimiter.",
        )
    table = [cells for _, cells in rows[start:]]
    # The widest of the first rows is the likeliest header: a title has fewer cells.
    where, widest = max(rows[start : start + 10], key=lambda row: len(filled_columns(row[1])))
    names = [widest[column] for column in filled_columns(widest)]
    for role, chosen in _roles(options):
        if chosen is not None and column_number(chosen) is None and not role.matches(widest, chosen):
            option = f"{role.name}_column"
            problem = f"the option {option} is {quoted(chosen)}, but the columns are {listed(names)}."
            raise FileError(where, problem, option=option, choices=names)
    text, label = column_number(options.text_column), column_number(options.label_column)
    if text is None or label is None:
        if options.names_columns:
            raise _missing_column(where, names, options)
        columns = _text_and_label(table, start, options)
        if columns is None:
            raise _unclear_columns(where, names, table, start)
        text, label = columns
    if options.header:
        return TableShape(text, label, start + 1, table[0])
    if options.header is None and looks_like_header(table, text, label):
        raise UnrelatedFileError(
            rows[start][0],
            f"it is ambiguous whether {listed(table[0])} is a header or an example. Pass the option "
            "header=true or header=false, or name the columns with the options text_column and label_column.",
            option="header",
            choices=["true", "false"],
        )
    return TableShape(text, label, start)


def _text_and_label(table: list[list[str]], titles: int, options: ReadOptions) -> tuple[int, ...] | None:
    usual = Counter(columns for columns in map(filled_columns, table) if len(columns) > 1)
    ((columns, _),) = usual.most_common(1)
    if len(columns) != 2:
        return None
    is_sure = options.header is False or look_like_labels(table, titles, *columns, has_header=options.header)
    return columns if is_sure else None


def _missing_column(where: str, names: list[str], options: ReadOptions) -> FileError:
    role = "label" if options.text_column else "text"
    return UnrelatedFileError(
        where,
        f"it is ambiguous which column holds the {role}: the row has {listed(names)}. "
        f"Pass the option {role}_column too, a name or a number from 1. {AS_QUERIES}",
        option=f"{role}_column",
        choices=[name for name in names if name not in (options.text_column, options.label_column)],
    )


def _unclear_columns(where: str, names: list[str], table: list[list[str]], titles: int) -> FileError:
    choose = f"{CHOOSE}, and the option header=false if this row is an example."
    if looks_like_class_columns(table):
        return UnrelatedFileError(
            where,
            f"the table looks as if each column is a class: {listed(names)}. If so, pass the option "
            f"layout=columns. Does one column hold the labels instead? {choose} {AS_QUERIES}",
            option="layout",
            choices=["columns"],
        )
    if looks_like_sentences(table, titles):
        return NoLabelsError(where, f"the lines have no labels. {AS_QUERIES} Is it a table? {choose}")
    if len(names) == 2 and are_names(table, filled_columns(table[0])[-1]):
        return UnrelatedFileError(
            where,
            f"the labels hardly repeat, so it is ambiguous whether {listed(names)} is a text with its "
            "label. If it is, pass the option header=false; if it is a header, header=true. "
            f"{CHOOSE}, if the label comes first. {AS_QUERIES}",
            option="header",
            choices=["true", "false"],
        )
    return UnrelatedFileError(
        where,
        f"it is ambiguous which columns hold the text and the label: the row has {listed(names)}. "
        f"{choose} {AS_QUERIES}",
        option="text_column",
        choices=names,
    )


def _roles(options: ReadOptions) -> list[tuple[ColumnRole, str | None]]:
    return [(MESSAGE if options.subject_column else TEXT, options.text_column), (LABEL, options.label_column)]
