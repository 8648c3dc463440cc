"""A caller's arguments, held to the rules that the API has for the same fields."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from intently.errors import Invalid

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
    is_collection = isinstance(values, Iterable) and not isinstance(values, str | bytes | Mapping)
    return list(values) if is_collection else values
