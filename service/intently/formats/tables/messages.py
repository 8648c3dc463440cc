"""A table of messages with no labels: whether a text file is one, and which columns to read."""

import re
from collections import Counter
from dataclasses import dataclass

from intently.formats.errors import FileError, listed, quoted
from intently.formats.options import ReadOptions
from intently.formats.parsing.delimited import LINE, Row, preview_rows
from intently.formats.tables.columns import (
    LABEL,
    MESSAGE,
    cell_at,
    column_number,
    filled_columns,
    header_key,
    subject_column,
)
from intently.formats.tables.delimited import DELIMITERS, SEPARATOR_LINE

HEADER_SEARCH_ROWS = 10
MOST = 0.9
# Beside the text's own name, these show that a line is a header.
COLUMN_NAMES = LABEL.usual | {"id", "ticketid", "date", "createdat", "timestamp", "subject", "channel"}


@dataclass(frozen=True)
class MessageColumns:
    header: int | None  # the index of its row
    text: int
    subject: int | None


def message_delimiter(text: str, options: ReadOptions) -> str | None:
    """None stands for a text a line. A comma in a sentence must not cut it."""
    if declared := SEPARATOR_LINE.match(text):
        return options.delimiter or declared[1]
    if options.delimiter or (options.header is False and not options.text_column):
        return options.delimiter
    previews = {delimiter: preview_rows(text, delimiter) for delimiter in DELIMITERS}
    for delimiter, rows in previews.items():
        header = find_message_header(rows, options)
        if header is not None and _is_table(rows[header:], options, is_spaced(text, delimiter)):
            return delimiter
    for delimiter, rows in previews.items():
        width, count = Counter(len(cells) for _, cells in rows).most_common(1)[0] if rows else (0, 0)
        is_even = count >= max(3, MOST * len(rows)) and not is_spaced(text, delimiter)
        if width > 1 and (is_even or options.text_column):
            return delimiter
    return None


def is_spaced(text: str, delimiter: str) -> bool:
    """A program that writes a table puts no space after the separator, and a person who writes does."""
    lines = [line for line in LINE.findall(text[:10_000]) if delimiter in line]
    tight = re.compile(rf"{re.escape(delimiter)}[^ \r\n]")
    return 2 * sum(not tight.search(line) for line in lines) > len(lines)


def _is_table(rows: list[Row], options: ReadOptions, is_spaced: bool) -> bool:
    """The first row names a text column, but so does the message `help, question`."""
    names, *body = (cells for _, cells in rows)
    if len(names) < 2:
        return False
    if options.text_column or options.header or options.format or COLUMN_NAMES & set(map(header_key, names)):
        return True
    if sum(len(cells) > 1 for cells in body) < MOST * len(body):
        return False
    others = set(range(len(names))).difference(MESSAGE.matches(names))
    has_numbers = any(all(cell_at(cells, column)[:1].isdigit() for cells in body) for column in others)
    return not is_spaced or (has_numbers and bool(body))


def find_message_header(rows: list[Row], options: ReadOptions) -> int | None:
    """Below a title it must have several cells: a message of one word may well be `question`."""
    chosen = None if column_number(options.text_column) is not None else options.text_column
    filled = [(index, cells) for index, (_, cells) in enumerate(rows) if filled_columns(cells)]
    for position, (index, cells) in enumerate(
        filled[:HEADER_SEARCH_ROWS] if options.header is not False else []
    ):
        is_wide = len(filled_columns(cells)) > 1
        if MESSAGE.matches(cells, chosen) and (position == 0 or is_wide or chosen):
            return index
        if is_wide and position > 0:
            break
    return None


def find_message_columns(rows: list[Row], options: ReadOptions) -> MessageColumns:
    header, text = _text_column(rows, options)
    where, names = ("", []) if header is None else rows[header]
    return MessageColumns(header, text, subject_column(where, names, options.subject_column))


def extra_cells(cells: list[str], names: list[str], delimiter: str) -> str | None:
    """The problem of a row that a separator in its text has made too long."""
    if not "".join(cells[len(names) :]).strip():
        return None
    problem = f"the row has {len(cells)} cells, but the table has {len(names)} columns."
    return f"{problem} Put quotes around a text that contains {delimiter!r}."


def _text_column(rows: list[Row], options: ReadOptions) -> tuple[int | None, int]:
    """The index of the header, if there is one, and of the column."""
    chosen, header = options.text_column, find_message_header(rows, options)
    number = column_number(chosen)
    if header is not None and number is None:
        where, names = rows[header]
        return header, MESSAGE.only(where, names, MESSAGE.matches(names, chosen))
    if header is None and options.header:
        header = next((index for index, (_, cells) in enumerate(rows) if filled_columns(cells)), None)
    filled = {column for _, cells in rows for column in filled_columns(cells)}
    if number is not None or (chosen is None and len(filled) <= 1):
        return header, min(filled, default=0) if number is None else number
    where, names = max(rows, key=lambda row: len(filled_columns(row[1])), default=("", []))
    problem = (
        f"no column is called {quoted(chosen)}" if chosen else "it is ambiguous which column holds the text"
    )
    raise FileError(
        where,
        f"{problem}: the row has {listed(names)}. Pass the option text_column, a name or a number from 1. "
        "To take each line of a text file whole, pass only the option header=false.",
        option="text_column",
        choices=names,
    )
