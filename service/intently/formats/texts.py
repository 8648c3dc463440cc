"""Messages with no labels: a text a line, a table's column, or JSON."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice

from intently.formats.builder import clean_text
from intently.formats.dataset import Skipped
from intently.formats.errors import FileError, listed, quoted
from intently.formats.input_file import InputFile
from intently.formats.options import ReadLimits, ReadOptions
from intently.formats.parsing.delimited import ONE_COLUMN, Row, parse_rows, preview_rows
from intently.formats.parsing.json_values import items, scalar
from intently.formats.read import open_file
from intently.formats.syntax import find_syntax
from intently.formats.tables.columns import TEXT, cell_at, column_number, filled_columns
from intently.formats.tables.delimited import DELIMITERS, SEPARATOR_LINE, delimited_rows
from intently.formats.tables.sheets import OTHER_SHEET, chosen_sheets, is_ods, is_xlsx
from intently.text import is_blank

# A help desk's export has its own words for the text.
MESSAGE = replace(TEXT, other=TEXT.other | {"body", "description", "comment", "customermessage"})
HEADER_SEARCH_ROWS = 10

# Each text after its place, or what was left out.
Found = Iterator[tuple[str, str] | Skipped]


@dataclass
class TextList:
    """The texts are normalised and in the file's order. Repeats are kept."""

    format: str
    texts: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def read_texts(data: bytes, options: ReadOptions | None = None, limits: ReadLimits | None = None) -> TextList:
    """Read at most `limits.examples` texts. Raises `FileError`, and nothing else."""
    file = open_file(data, options, limits)
    format, found = _find(file)
    result, limit = TextList(format), file.limits.examples
    for entry in found:
        if isinstance(entry, Skipped):
            result.skipped.append(entry)
        elif is_blank(entry[1]):
            result.skipped.append(Skipped(entry[0], "the text is blank"))
        else:
            result.texts.append(clean_text(*entry, file.limits))
            if len(result.texts) > limit:
                raise FileError(
                    entry[0],
                    f"one upload takes at most {limit:,} texts. Send the file in parts.",
                    code="too_many_rows",
                    limit=limit,
                )
        if len(result.skipped) > max(2 * limit, 10_000):
            raise FileError(result.skipped[-1].where, "too many rows are blank. Remove them.")
    if not result.texts:
        raise FileError("", "the file holds no texts.", code="empty_file")
    return result


def _find(file: InputFile) -> tuple[str, Found]:
    syntax = find_syntax(file)
    if syntax == "xls":
        return "xls", _from_workbook(file)
    if syntax == "zip":
        if not (is_xlsx(file) or is_ods(file)):
            raise FileError("", "the file is a ZIP. Unpack it, and send one file of texts at a time.")
        return "xlsx" if is_xlsx(file) else "ods", _from_workbook(file)
    if syntax == "json" and file.options.format not in ("csv", "tsv"):
        return "jsonl" if file.json.is_lines and not file.json.document else "json", _from_json(file)
    if delimiter := _delimiter(file):
        _, rows = delimited_rows(replace(file, options=replace(file.options, delimiter=delimiter)))
        return "tsv" if delimiter == "\t" else "csv", _from_table(rows, file.options, delimiter)
    file.count_lines()
    return "text", _from_table(parse_rows("", file.text, ONE_COLUMN), file.options)


def _delimiter(file: InputFile) -> str | None:
    """None stands for a text a line. A comma in a sentence must not cut it."""
    options = file.options
    if declared := SEPARATOR_LINE.match(file.text):
        return options.delimiter or declared[1]
    if options.delimiter or (options.header is False and not options.text_column):
        return options.delimiter
    for delimiter in DELIMITERS:
        rows = preview_rows(file.text, delimiter)
        widths = Counter(len(cells) for _, cells in rows)
        width, count = widths.most_common(1)[0] if rows else (0, 0)
        header = _find_header(rows, options)
        if header is not None and len(rows[header][1]) > 1 and width > 1:
            return delimiter
        # A program that writes a table puts no space after the separator, and a person who writes does.
        is_spaced = re.search(f"{re.escape(delimiter)} ", file.text[:1000].partition("\n")[0])
        is_even = width > 1 and count >= max(3, 0.9 * len(rows)) and not is_spaced
        if is_even or (width > 1 and column_number(options.text_column) is not None):
            return delimiter
    return None


def _from_workbook(file: InputFile) -> Found:
    for where, rows in chosen_sheets(file, lambda rows: _find_header(rows, file.options) is not None):
        yield from [Skipped(where, OTHER_SHEET)] if rows is None else _from_table(rows, file.options)


def _from_table(rows: Iterable[Row], options: ReadOptions, delimiter: str | None = None) -> Found:
    rest = iter(rows)
    first = list(islice(rest, HEADER_SEARCH_ROWS))
    header, column = _text_column(first, options)
    for where, cells in first[: header or 0]:
        if filled_columns(cells):
            yield Skipped(where, "it stands above the table")
    names = [] if header is None else first[header][1]
    for where, cells in chain(first[0 if header is None else header + 1 :], rest):
        if delimiter and names and "".join(cells[len(names) :]).strip():
            problem = f"the row has {len(cells)} cells, but the table has {len(names)} columns."
            raise FileError(
                where, f"{problem} Put quotes around a text that contains {delimiter!r}.", code="extra_cells"
            )
        yield (
            Skipped(where, "it repeats the header")
            if names and cells == names
            else (where, cell_at(cells, column))
        )


def _text_column(rows: list[Row], options: ReadOptions) -> tuple[int | None, int]:
    """The index of the header, if there is one, and of the column."""
    chosen, header = options.text_column, _find_header(rows, options)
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


def _find_header(rows: list[Row], options: ReadOptions) -> int | None:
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


def _from_json(file: InputFile) -> Found:
    document, chosen = file.json.document, file.options.text_column
    lists = [key for key in ("texts", "queries", "messages") if isinstance(document.get(key), list)]
    for where, row in items("", document, lists[0]) if lists else file.json.rows:
        if not isinstance(row, dict):
            yield where, scalar(where, {"text": row}, "text")
        elif found := MESSAGE.matches(keys := list(row), chosen):
            yield where, scalar(where, row, keys[MESSAGE.only(where, keys, found)])
        else:
            problem = f"the row has no {quoted(chosen or 'text')}; its keys are {listed(keys) or 'none'}."
            raise FileError(
                where, f"{problem} Pass the option text_column.", option="text_column", choices=keys
            )
