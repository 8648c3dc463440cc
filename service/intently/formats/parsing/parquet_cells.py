"""A Parquet file's rows. An import runs `read` in a child process: a small file can unpack to gigabytes."""

import json
import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from arro3.io import read_parquet

BATCH_ROWS = 256


def read(data: bytes, max_rows: int, max_bytes: int) -> dict[str, Any]:
    """It stops once a count has passed its limit, which the caller then reports."""
    count = size = 0
    for batch in read_parquet(data, batch_size=BATCH_ROWS):  # quick, since nothing is converted
        count, size = count + batch.num_rows, size + batch.nbytes
        if count > max_rows or size > max_bytes:
            return {"count": count, "size": size}
    schema = read_parquet(data).schema
    names = _class_names(schema.metadata.get(b"huggingface", b"{}"))
    rows, characters = [schema.names], 0
    for values in parquet_rows(data):
        named = zip(schema.names, values, strict=True)
        rows.append([as_cell(_named(value, names.get(column))) for column, value in named])
        # A dictionary's value counts once above, however many rows show it.
        if (characters := characters + sum(map(len, rows[-1]))) > max_bytes:
            return {"count": count, "size": characters}
    return {"count": count, "size": size, "rows": rows}


def parquet_columns(path: Path) -> tuple[list[str], int]:
    """Their names, and the number of rows. All of the file is read, so damage shows here."""
    with path.open("rb") as file:
        file.seek(-4, os.SEEK_END)
        if file.read() != b"PAR1":  # arro3 would print a panic
            raise ValueError("the file is cut short")
    reader = read_parquet(path, batch_size=BATCH_ROWS)
    return reader.schema.names, sum(batch.num_rows for batch in reader)


def parquet_rows(source: bytes | Path) -> Iterator[tuple[Any, ...]]:
    for batch in read_parquet(source, batch_size=BATCH_ROWS):
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def as_cell(value: Any) -> str:
    """A typed value as a table shows it."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, list | dict | bool):
        return json.dumps(value, ensure_ascii=False, default=as_cell)
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _class_names(metadata: bytes) -> dict[str, list[str]]:
    """By column. The Hugging Face hub stores a `ClassLabel` as a number, and its names in the schema."""
    names = {}
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        for column, feature in json.loads(metadata)["info"]["features"].items():
            inner = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if inner.get("_type") == "ClassLabel":
                names[column] = list(inner["names"])
    return names


def _named(value: Any, names: list[str] | None) -> Any:
    if names and isinstance(value, list):
        return [_named(item, names) for item in value]
    if names and isinstance(value, int) and value < len(names):
        return names[value] if value >= 0 else None  # -1 is no label
    return value
