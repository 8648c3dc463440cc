"""Messages with no labels: a text a line, a table's column, JSON, or mail."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice

from intently.formats.builder import clean_text
from intently.formats.dataset import Skipped
from intently.formats.errors import FileError
from intently.formats.input_file import InputFile
from intently.formats.mails import mail_at, mbox_messages
from intently.formats.options import ReadLimits, ReadOptions
from intently.formats.parsing.delimited import ONE_COLUMN, Row, parse_rows
from intently.formats.parsing.json_values import items, scalar
from intently.formats.read import open_file
from intently.formats.readers.json_rows import check_subject_key, row_text
from intently.formats.syntax import find_syntax
from intently.formats.tables.columns import cell_at, filled_columns, with_subject
from intently.formats.tables.delimited import delimited_rows
from intently.formats.tables.messages import (
    HEADER_SEARCH_ROWS,
    extra_cells,
    find_message_columns,
    find_message_header,
    message_delimiter,
)
from intently.formats.tables.parquet import parquet_table
from intently.formats.tables.sheets import OTHER_SHEET, chosen_sheets, is_ods, is_xlsx
from intently.text import is_blank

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


def json_messages(file: InputFile) -> Iterator[tuple[str, object]]:
    """Each is a text, or a row."""
    document = file.json.document
    lists = [key for key in ("texts", "queries", "messages") if isinstance(document.get(key), list)]
    return items("", document, lists[0]) if lists else file.json.rows


def _find(file: InputFile) -> tuple[str, Found]:
    syntax = find_syntax(file)
    if syntax == "xls":
        return "xls", _from_workbook(file)
    if syntax == "zip" and (is_xlsx(file) or is_ods(file)):
        return "xlsx" if is_xlsx(file) else "ods", _from_workbook(file)
    if syntax == "zip":
        return "eml", _from_folder(file)
    if syntax == "parquet":
        return "parquet", _from_table(parquet_table(file), replace(file.options, header=True))
    if syntax == "mbox":
        return "mbox", _from_mails(mbox_messages(io.BytesIO(file.data)))
    if syntax == "eml":
        return "eml", _from_mails([("the mail", file.data)])
    if syntax == "json" and file.options.format not in ("csv", "tsv"):
        return "jsonl" if file.json.is_lines and not file.json.document else "json", _from_json(file)
    if delimiter := message_delimiter(file.text, file.options):
        _, rows = delimited_rows(replace(file, options=replace(file.options, delimiter=delimiter)))
        return "tsv" if delimiter == "\t" else "csv", _from_table(rows, file.options, delimiter)
    file.count_lines()
    return "text", _from_table(parse_rows("", file.text, ONE_COLUMN), file.options, ONE_COLUMN)


def _from_workbook(file: InputFile) -> Found:
    for where, rows in chosen_sheets(file, lambda rows: find_message_header(rows, file.options) is not None):
        yield from [Skipped(where, OTHER_SHEET)] if rows is None else _from_table(rows, file.options)


def _from_table(rows: Iterable[Row], options: ReadOptions, delimiter: str | None = None) -> Found:
    rest = iter(rows)
    first = list(islice(rest, HEADER_SEARCH_ROWS))
    columns = find_message_columns(first, options)
    header = columns.header
    for where, cells in first[: header or 0]:
        if filled_columns(cells):
            yield Skipped(where, "it stands above the table")
    names = [] if header is None else first[header][1]
    if header is not None and delimiter == ONE_COLUMN and options.header is None and not options.text_column:
        yield Skipped(first[header][0], "it reads as a header (the option header=false keeps it)")
    for where, cells in chain(first[0 if header is None else header + 1 :], rest):
        if delimiter and names and (problem := extra_cells(cells, names, delimiter)):
            raise FileError(where, problem, code="extra_cells")
        if names and cells == names:
            yield Skipped(where, "it repeats the header")
        else:
            yield where, with_subject(cell_at(cells, columns.subject), cell_at(cells, columns.text))


def _from_json(file: InputFile) -> Found:
    check_subject_key(file)
    for where, row in json_messages(file):
        if isinstance(row, dict):
            yield where, row_text(where, row, file.options)
        else:
            yield where, scalar(where, {"text": row}, "text")


def _from_folder(file: InputFile) -> Found:
    paths = file.archive.paths
    if not any(path.suffix.lower() == ".eml" for path in paths):
        raise FileError("", "the file is a ZIP with no .eml files. Unpack it, and send one file at a time.")
    for path in paths:
        if path.suffix.lower() == ".eml":
            yield from _from_mails([(str(path), file.archive.read(path))])
        else:
            yield Skipped(str(path), "it is no .eml file")


def _from_mails(messages: Iterable[tuple[str, bytes]]) -> Found:
    for where, data in messages:
        mail = mail_at(where, data)
        if mail.automatic:
            yield Skipped(where, "the mail says that it is automatic")
        else:
            yield where, with_subject(mail.subject, mail.text)
