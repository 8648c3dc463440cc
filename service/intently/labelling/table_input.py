"""CSV, TSV, a text a line, a workbook and Parquet, as tables to label."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from intently.formats import FileError, ReadOptions, Skipped
from intently.formats.input_file import InputFile
from intently.formats.parsing.delimited import ONE_COLUMN, Row, parse_lines, quotes_are_text
from intently.formats.parsing.parquet_cells import as_cell, parquet_columns, parquet_rows
from intently.formats.tables.columns import cell_at, filled_columns
from intently.formats.tables.delimited import SEPARATOR_LINE
from intently.formats.tables.messages import (
    HEADER_SEARCH_ROWS,
    extra_cells,
    find_message_columns,
    find_message_header,
    is_spaced,
    message_delimiter,
)
from intently.formats.tables.parquet import DAMAGED
from intently.formats.tables.sheets import OTHER_SHEET, chosen_sheets
from intently.labelling.rows import InputRow, InputTable, item_of
from intently.labelling.text_lines import text_lines


def delimited(path: Path, encoding: str, head: str, options: ReadOptions) -> InputTable:
    delimiter = message_delimiter(head, options) or ONE_COLUMN
    is_unquoted, spaced = quotes_are_text(text_lines(path, encoding), delimiter), is_spaced(head, delimiter)

    def rows() -> Iterator[Row]:
        lines = text_lines(path, encoding)
        rows = parse_lines("", lines, delimiter, is_unquoted=is_unquoted, is_spaced=spaced)
        return islice(rows, bool(SEPARATOR_LINE.match(head)), None)

    return _table(rows, options, delimiter)


def workbook(file: InputFile) -> InputTable:
    sheets = list(chosen_sheets(file, lambda rows: find_message_header(rows, file.options) is not None))
    chosen = [list(rows) for _, rows in sheets if rows is not None]
    if len(chosen) > 1:
        raise FileError("", "one sheet is labelled at a time. Pass the option sheet with its name.")
    table = _table(lambda: iter(chosen[0]), file.options, None)
    table.skipped.extend(Skipped(where, OTHER_SHEET) for where, rows in sheets if rows is None)
    return table


def parquet(path: Path, options: ReadOptions) -> InputTable:
    try:
        names, count = parquet_columns(path)
    except KeyboardInterrupt:
        raise
    except BaseException:  # arro3 panics, which is no Exception
        raise FileError("", DAMAGED, code="damaged_file") from None
    columns = find_message_columns([("the schema", names)], replace(options, header=True))

    def cell(values: tuple[Any, ...], column: int | None) -> str:
        return as_cell(values[column]) if column is not None and column < len(values) else ""

    def rows() -> Iterator[InputRow]:
        for values in parquet_rows(path):
            yield InputRow(list(values), item_of(cell(values, columns.text), cell(values, columns.subject)))

    return InputTable(names, count, rows, parquet=path)


def _table(read: Callable[[], Iterator[Row]], options: ReadOptions, delimiter: str | None) -> InputTable:
    first = list(islice(read(), HEADER_SEARCH_ROWS))
    columns = find_message_columns(first, options)
    start, header = (0, []) if columns.header is None else (columns.header + 1, first[columns.header][1])
    count, width = 0, len(header)
    for _, cells in islice(read(), start, None):
        count, width = count + 1, max(width, max(filled_columns(cells), default=0) + 1)
    if max(columns.text, columns.subject or 0) >= max(width, 1):
        raise FileError("", f"the table has only {width} columns.", option="text_column", choices=header)
    unnamed = ["text" if n == columns.text else f"column {n + 1}" for n in range(len(header), width)]

    def rows() -> Iterator[InputRow]:
        for _, cells in islice(read(), start, None):
            item = item_of(cell_at(cells, columns.text), cell_at(cells, columns.subject))
            error = extra_cells(cells, header, delimiter) if delimiter and header else None
            yield InputRow([cell_at(cells, column) for column in range(width)], item, error)

    titles = [where for where, cells in first[: columns.header or 0] if filled_columns(cells)]
    return InputTable(
        header + unnamed, count, rows, [Skipped(at, "it stands above the table") for at in titles]
    )
