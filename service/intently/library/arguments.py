"""A caller's arguments, held to the rules that the API has for the same fields."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from intently.errors import Invalid
from intently.schemas.classify import QueryForm
from intently_client.forms import query_fields

Schema = TypeVar("Schema", bound=BaseModel)


def checked(schema: type[Schema], subject: str = "", /, **fields: Any) -> Schema:
    """`subject` starts the message, where the field's name would not say enough."""
    try:
        return schema(**fields)
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in first["loc"])
        problem = first["msg"].removeprefix("Value error, ")
        if first["type"] == "extra_forbidden":
            problem = f"there is no such argument; use one of {', '.join(schema.model_fields)}"
        elif first["type"].endswith("_type"):
            problem += f", not {type(first['input']).__name__}"
        raise Invalid(f"{subject}{place.removeprefix('.')}: {problem}.") from None


def listed(values: Any) -> Any:
    """A tuple, a generator or a column as a list. A string stays one, and so is refused."""
    if hasattr(type(values), "columns") or hasattr(type(values), "column_names"):
        raise Invalid(
            f"A {type(values).__name__} is a table, and would be taken for its columns' names. "
            "Pass one column, as in table['text']."
        )
    is_collection = isinstance(values, Iterable) and not isinstance(values, str | bytes | Mapping)
    return list(values) if is_collection else values


def labelled_rows(rows: Any) -> Any:
    """Pairs of a text and its label or labels, mappings, or a data frame, as the rows of `POST /evaluate`."""
    if hasattr(rows, "to_dict") and hasattr(type(rows), "columns"):
        rows = rows.to_dicts() if hasattr(rows, "to_dicts") else rows.to_dict("records")  # polars, or pandas
    rows = listed(rows)
    return list(map(_labelled_row, rows)) if isinstance(rows, list) else rows


def _labelled_row(row: Any) -> Any:
    if isinstance(row, Mapping) and row.keys() & {"label", "labels"}:
        form = {key: row[key] for key in QueryForm.model_fields if key in row and not _is_blank(row[key])}
        row = form, row["labels" if "labels" in row else "label"]
    if not isinstance(row, tuple | list) or len(row) != 2:
        return row
    label = None if _is_blank(row[1]) else listed(row[1])
    return {**query_fields(row[0]), "labels" if isinstance(label, list) else "label": label}


def _is_blank(cell: object) -> bool:
    """pandas has NaN for that."""
    return isinstance(cell, float) and math.isnan(cell)
