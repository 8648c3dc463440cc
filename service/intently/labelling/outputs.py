"""Writes a labelled table as it comes, in the format that the file's suffix names."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any, NamedTuple

from arro3.core import Array, DataType, Field, RecordBatch, RecordBatchReader, Schema
from arro3.io import read_parquet, write_parquet
from xlsxwriter import Workbook

from intently.errors import Invalid
from intently.formats.parsing.delimited import FORMULA
from intently.formats.parsing.parquet_cells import BATCH_ROWS, as_cell
from intently.formats.writers.jsonl import ESCAPED_BREAKS
from intently.labelling.rows import InputRow, InputTable

NUMBER = re.compile(r"[+-][0-9]++(?:[.,][0-9]++)?")  # a spreadsheet runs nothing for it
ROW_GROUP = 10_000


class Result(NamedTuple):
    label: str | None
    confidence: float | None
    reason: str  # an answer's, or `error: …`


Labelled = Iterable[tuple[InputRow, Result]]
Writer = Callable[[Path, InputTable, Labelled], None]


def result_columns(table: InputTable) -> list[str]:
    taken, names = {column.strip().casefold() for column in table.columns}, list(Result._fields)
    while taken.intersection(names):
        names = [f"intently_{name}" for name in names]
    return names


def _values(table: InputTable, row: InputRow) -> list[Any]:
    return row.values if isinstance(row.values, list) else list(map(row.values.get, table.columns))


def _write_delimited(delimiter: str, path: Path, table: InputTable, labelled: Labelled) -> None:
    def text(value: Any) -> str:
        cell = as_cell(value)
        return f"'{cell}" if FORMULA.match(cell) and not NUMBER.fullmatch(cell) else cell

    # Excel reads a file as UTF-8 only after a BOM. Quotes keep `a;=1+1` one cell if it splits on semicolons.
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_ALL)
        writer.writerow(map(text, table.columns + result_columns(table)))
        writer.writerows(map(text, [*_values(table, row), *result]) for row, result in labelled)


def _write_json(is_lines: bool, path: Path, table: InputTable, labelled: Labelled) -> None:
    keys, added = _distinct(table.columns), result_columns(table)
    start, between, end = ("", "\n", "\n" * bool(table.count)) if is_lines else ("[\n", ",\n", "\n]\n")
    with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
        file.write(start)
        for number, (row, result) in enumerate(labelled):
            own = row.values if isinstance(row.values, dict) else dict(zip(keys, row.values, strict=True))
            fields = {key: None if value != value else value for key, value in own.items()}  # JSON has no NaN
            line = json.dumps(
                fields | dict(zip(added, result, strict=True)), ensure_ascii=False, default=as_cell
            )
            file.write((between if number else "") + line.translate(ESCAPED_BREAKS))
        file.write(end)


def _write_xlsx(path: Path, table: InputTable, labelled: Labelled) -> None:
    options = {
        "constant_memory": True,
        "tmpdir": path.parent,
        "strings_to_formulas": False,
        "strings_to_urls": False,
    }
    with Workbook(path, options) as workbook:
        sheet = workbook.add_worksheet()
        rows: Iterator[list[Any]] = ([*_values(table, row), *result] for row, result in labelled)
        header: list[Any] = table.columns + result_columns(table)
        for number, values in enumerate(chain([header], rows)):
            for column, value in enumerate(values):
                is_number = type(value) in (int, float) and abs(value) < 1e15
                write, cell = (
                    (sheet.write_number, value) if is_number else (sheet.write_string, as_cell(value))
                )
                if cell != "" and write(number, column, cell):
                    raise Invalid(
                        f"Row {number + 1:,} is more than a sheet or its cells can hold. Write CSV."
                    )


def _write_parquet(path: Path, table: InputTable, labelled: Labelled) -> None:
    """A Parquet input keeps its types. The columns of any other are strings."""
    string, rows = DataType.string(), iter(labelled)
    added = list(map(Field, result_columns(table), [string, DataType.float64(), string]))
    source = read_parquet(table.parquet, batch_size=BATCH_ROWS) if table.parquet else None
    own = source.schema if source else Schema([Field(name, string) for name in _distinct(table.columns)])
    schema = Schema([*(own.field(column) for column in range(len(own))), *added], metadata=own.metadata)
    failures: list[BaseException] = []

    def batches() -> Iterator[RecordBatch]:
        try:
            for batch in source or repeat(None):
                if not (chunk := list(islice(rows, batch.num_rows if batch else BATCH_ROWS))):
                    break
                columns = (
                    batch.columns if batch else _string_columns([_values(table, row) for row, _ in chunk])
                )
                results = zip(*(result for _, result in chunk), strict=True)
                columns += [
                    Array(list(values), field.type) for values, field in zip(results, added, strict=True)
                ]
                yield RecordBatch.from_arrays(columns, schema=schema)
            next(rows, None)  # lets the rows' source finish
        except BaseException as error:  # arro3 would turn it into one of its own
            failures.append(error)

    reader = RecordBatchReader.from_batches(schema, batches())
    write_parquet(reader, path, compression="snappy", max_row_group_size=ROW_GROUP)
    if failures:
        raise failures[0]


def _string_columns(rows: list[list[Any]]) -> list[Array]:
    def text(value: Any) -> str | None:
        return None if value is None else as_cell(value).encode(errors="backslashreplace").decode()

    return [Array(list(map(text, column)), DataType.string()) for column in zip(*rows, strict=True)]


def _distinct(names: list[str]) -> list[str]:
    """A table may have two columns of one name, and an object may not."""
    distinct: dict[str, None] = {}
    for column, name in enumerate(names, 1):
        while name in distinct:
            name = f"{name}_{column}"
        distinct[name] = None
    return list(distinct)


WRITERS: dict[str, Writer] = {
    ".csv": partial(_write_delimited, ","),
    ".tsv": partial(_write_delimited, "\t"),
    ".jsonl": partial(_write_json, True),
    ".ndjson": partial(_write_json, True),
    ".json": partial(_write_json, False),
    ".xlsx": _write_xlsx,
    ".parquet": _write_parquet,
}
