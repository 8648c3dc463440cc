"""A table of live queries with their labels. Unlike a file of examples, it keeps repeats and subjects."""

from collections.abc import Iterator
from typing import Any, cast

from intently.formats import FileError
from intently.formats.parsing.json_values import scalar
from intently.formats.readers.json_rows import find_key
from intently.formats.tables.columns import LABEL, column_number
from intently.formats.tables.label_lists import LabelLists
from intently.labelling.rows import InputRow, InputTable
from intently.text import is_blank
from intently_client.forms import Query, query_fields


def labelled_queries(table: InputTable, label_column: str | None) -> Iterator[dict[str, Any]]:
    """As the rows of `POST /calibrate`. A blank label is out of scope: to skip it would flatter the rest."""
    number = column_number(label_column)
    if number is not None and number < len(table.columns):
        label_column = table.columns[number]
    key = find_key("", dict.fromkeys(table.columns), LABEL, label_column)
    rows = [(f"row {place:,}", row, _fields(table, row)) for place, row in enumerate(table.rows(), 1)]
    cells = [fields[key] for _, _, fields in rows if isinstance(fields.get(key), str)]
    lists = LabelLists.of(key, cells, None)
    for where, row, fields in rows:
        if all(value is None or is_blank(str(value)) for value in fields.values()):
            continue
        if row.error:
            raise FileError(where, row.error)
        if not isinstance(labels := fields.get(key), list):
            cell = "" if labels is None else scalar(where, fields, key)
            labels = [] if is_blank(cell) else lists.split(cell)
        yield query_fields(cast(Query, row.item)) | {"labels": labels}


def _fields(table: InputTable, row: InputRow) -> dict[str, Any]:
    return row.values if isinstance(row.values, dict) else dict(zip(table.columns, row.values, strict=True))
