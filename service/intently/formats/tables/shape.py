"""Where a table starts, whether it has a header, and which columns to read."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from intently.formats.errors import FileError, UnrelatedFileError, listed, quoted
from intently.formats.options import ReadOptions
from intently.formats.parsing.delimited import Row
from intently.formats.tables.columns import LABEL, TEXT, ColumnRole, header_key

HEADER_SEARCH_ROWS = 50
SAMPLE_ROWS = 1000
SAMPLE_CELLS = 100_000
MAX_COLUMNS = 16_384
CHOOSE = "Pass text_column and label_column, each a name or a number from 1"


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
    named = [(role, chosen) for role, chosen in _roles(options) if _number(chosen) is None]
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
        role.only(where, header, role.matches(header, chosen)) if (at := _number(chosen)) is None else at
        for role, chosen in _roles(options)
    )
    return TableShape(text, label, index + 1, header)


def _shape_without_names(name: str, rows: Sequence[Row], options: ReadOptions) -> TableShape:
    """Watson's `example,intent` with no header, or columns chosen by number."""
    start = next((i for i, (_, cells) in enumerate(rows) if len(_filled(cells)) > 1), None)
    if start is None:
        raise UnrelatedFileError(
            name,
            "the format is not recognised: it is no JSON, Rasa YAML or ZIP, nor a table with both a text "
            "and a label column. For a table with an unusual separator, pass delimiter.",
        )
    table = [cells for _, cells in rows[start:]]
    # The widest of the first rows is the likeliest header: a title has fewer cells.
    where, widest = max(rows[start : start + 10], key=lambda row: len(_filled(row[1])))
    names = listed([widest[column] for column in _filled(widest)])
    for role, chosen in _roles(options):
        if chosen is not None and _number(chosen) is None and not role.matches(widest, chosen):
            raise FileError(where, f"{role.name}_column is {quoted(chosen)}, but the columns are {names}.")
    unclear = UnrelatedFileError(
        where,
        f"it is ambiguous which columns hold the text and the label: the row has {names}. {CHOOSE}, "
        "and header=false if this row is an example.",
    )
    text, label = _number(options.text_column), _number(options.label_column)
    if text is None or label is None:
        ((columns, _),) = Counter(_filled(cells) for cells in table if len(_filled(cells)) > 1).most_common(1)
        if options.text_column or options.label_column or len(columns) != 2:
            raise unclear
        text, label = columns
        if options.header is not False and not _look_like_labels(table, text, label):
            raise unclear
    if options.header:
        return TableShape(text, label, start + 1, table[0])
    if options.header is None and _looks_like_header(table, text, label):
        raise UnrelatedFileError(
            rows[start][0],
            f"it is ambiguous whether {listed(table[0])} is a header or an example. Pass header=true or "
            "header=false, or name the columns with text_column and label_column.",
        )
    return TableShape(text, label, start)


def _look_like_labels(table: list[list[str]], text: int, label: int) -> bool:
    texts, labels = ([cell_at(cells, column).strip() for cells in table] for column in (text, label))
    if len(set(labels)) > len(set(texts)) or all(value.isdigit() for value in texts[1:] or texts):
        return False
    return 2 * len(set(labels)) <= len(labels) or not any(" " in value for value in labels)


def _looks_like_header(table: list[list[str]], text: int, label: int) -> bool:
    """A header in words that we do not know would become a class with one short example."""
    words = [re.split(r"[\s_]+", cell_at(cells, text).strip()) for cells in table]
    counts = Counter(cell_at(cells, label).strip() for cells in table)
    first_label = cell_at(table[0], label).strip()
    if counts.pop(first_label) > 1 or len(words[0]) > 2:
        return False
    last_words = {header_key(words[0][-1]), header_key(re.split(r"[\s_]+", first_label)[-1])}
    if last_words & (TEXT.usual | TEXT.other | LABEL.usual | LABEL.other):
        return True
    others_are_longer = len(words[0]) == 1 and all(len(other) > 1 for other in words[1:])
    return bool(counts) and (others_are_longer or 1.5 * len(counts) <= counts.total())


def _roles(options: ReadOptions) -> list[tuple[ColumnRole, str | None]]:
    return [(TEXT, options.text_column), (LABEL, options.label_column)]


def _number(chosen: str | None) -> int | None:
    return int(chosen) - 1 if chosen and re.fullmatch(r"[1-9][0-9]{0,4}", chosen) else None


def _filled(cells: list[str]) -> tuple[int, ...]:
    return tuple(column for column, cell in enumerate(cells) if cell.strip())


def cell_at(cells: list[str], column: int | None) -> str:
    return cells[column] if column is not None and column < len(cells) else ""
