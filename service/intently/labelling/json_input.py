"""JSON Lines, and JSON that is one list, as tables to label."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from intently.formats import FileError, ReadOptions
from intently.formats.input_file import InputFile
from intently.formats.parsing.json_values import DECODER, scalar
from intently.formats.readers.json_rows import find_key
from intently.formats.tables.columns import MESSAGE, subject_column
from intently.formats.texts import json_messages
from intently.labelling.rows import InputRow, InputTable, item_of
from intently.labelling.text_lines import text_lines


def is_lines(head: str) -> bool:
    """Two rows start a line. In JSON that is one object, what stands inside it is indented."""
    return head.lstrip().startswith("{") and "\n{" in head.lstrip().replace("\r", "\n")


def lines(path: Path, encoding: str, options: ReadOptions) -> InputTable:
    def rows() -> Iterator[InputRow]:
        for line in text_lines(path, encoding):
            try:
                yield _row(DECODER.decode(line.lstrip("\ufeff")) if line.strip() else {})
            except (ValueError, RecursionError) as error:
                problem = error.msg if isinstance(error, json.JSONDecodeError) else error
                yield InputRow({"raw_line": line.rstrip()}, error=f"the line is not valid JSON ({problem}).")

    return _table(rows, options)


def document(file: InputFile) -> InputTable:
    rows = [_row(value) for _, value in json_messages(file)]
    return _table(lambda: iter(rows), file.options)


def _row(value: Any) -> InputRow:
    return InputRow(value if isinstance(value, dict) else {"text": value})


def _with_conversation(row: InputRow) -> InputRow:
    messages = dict(row.values).get("messages") or ""
    row.item = messages if isinstance(messages, str) else {"messages": messages}
    return row


def _table(read: Callable[[], Iterator[InputRow]], options: ReadOptions) -> InputTable:
    keys: dict[str, None] = {}
    count = 0
    for row in read():
        keys.update(dict.fromkeys(row.values))
        count += 1
    columns = list(keys)
    if options.text_column == "messages" or (
        "messages" in keys and not (options.text_column or "text" in keys)
    ):
        return InputTable(columns, count, lambda: map(_with_conversation, read()))
    text_key = find_key("", keys, MESSAGE, options.text_column)
    subject = subject_column("", columns, options.subject_column)
    subject_keys = [] if subject is None else columns[subject : subject + 1]

    def rows() -> Iterator[InputRow]:
        for row in read():
            fields = dict.fromkeys([text_key, *subject_keys]) | dict(row.values)
            try:
                subjects = "".join(scalar("", fields, key) for key in subject_keys)
                row.item = item_of(scalar("", fields, text_key), subjects)
            except FileError as error:
                row.error = error.problem
            yield row

    return InputTable(columns, count, rows)
