from collections.abc import Iterable
from typing import TypeVar

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError

from intently.errors import Invalid

Options = TypeVar("Options", bound=BaseModel)

_FILE = {"type": "string", "format": "binary"}
_FORM = {"type": "object", "properties": {"file": _FILE}, "required": ["file"]}
_CONTENT = {"application/octet-stream": {"schema": _FILE}, "multipart/form-data": {"schema": _FORM}}

UPLOAD = {"requestBody": {"required": True, "content": _CONTENT}}  # for a route's `openapi_extra`


async def read_upload(request: Request) -> tuple[bytes, dict[str, str]]:
    """The raw body, or else a form's one file with the fields that are filled in beside it."""
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        return await request.body(), {}
    async with request.form(max_files=10, max_fields=50) as form:
        files = [part for _, part in form.multi_items() if not isinstance(part, str)]
        if len(files) != 1:
            raise Invalid(f"The form holds {len(files)} files. Send one, as `curl -F file=@PATH` does.")
        fields = {name: part for name, part in form.items() if isinstance(part, str) and part}
        return await files[0].read(), fields


def options_of(
    request: Request, fields: dict[str, str], kind: type[Options], lists: Iterable[str] = ()
) -> Options:
    """A form may hold options beside its file. The parameters of `lists` may be repeated."""
    repeated = {name: values for name in lists if (values := request.query_params.getlist(name))}
    try:
        return kind.model_validate(fields | dict(request.query_params) | repeated)
    except ValidationError as error:
        raise RequestValidationError(
            [{**one, "loc": ("body", *one["loc"])} for one in error.errors()]
        ) from None
