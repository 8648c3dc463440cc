"""Every failure becomes RFC 9457's problem+json here, and nowhere else."""

import json
import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from intently.errors import IntentlyError, Invalid, MethodNotAllowed, NotFound, Unavailable, Unreadable
from intently_models.errors import DISK_FULL, ModelError

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
_SHOWN_ERRORS = 5


class Problem(BaseModel):
    """Some errors add the values that their detail names, such as `limit` or `name`."""

    type: str
    title: str
    status: int
    detail: str
    code: str


def problem(error: IntentlyError) -> Response:
    body = {"type": "about:blank", "title": HTTPStatus(error.status).phrase, **members(error)}
    return Response(json.dumps(body), error.status, error.headers, MEDIA_TYPE)


def members(error: IntentlyError) -> dict[str, Any]:
    return {"status": error.status, "detail": error.detail, "code": error.code, **error.facts}


def problem_responses(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """For a route's `responses`: the errors that it has beyond those that every route has."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {status: {"description": HTTPStatus(status).phrase, "content": content} for status in statuses}


def handle_errors(app: FastAPI) -> None:
    for kind in (
        IntentlyError,
        ModelError,
        RequestValidationError,
        HTTPException,
        ClientDisconnect,
        OSError,
        Exception,
    ):
        app.add_exception_handler(kind, _answer)


async def _answer(request: Request, error: Exception) -> Response:
    match error:
        case RequestValidationError():
            errors = error.errors()[:_SHOWN_ERRORS]
            field = next((part for part in reversed(errors[0]["loc"]) if isinstance(part, str)), "")[:80]
            detail = " ".join(map(_describe, errors))
            return problem(Invalid(detail, cause=errors[0]["type"], field=field))
        case HTTPException(status_code=404 | 405):
            detail = f"There is no route {request.method} {request.scope['path'][:200]}. /docs lists them."
            if error.status_code == 404:
                return problem(NotFound(detail, code="route_not_found"))
            return problem(MethodNotAllowed(detail, _allowed(request)))
        case HTTPException():  # Starlette's, for a form that it cannot read
            return problem(Unreadable(error.detail))
        case ClientDisconnect():
            return problem(Unreadable("The body stopped coming before its end. Send it again."))
        case OSError():  # the server logs the other failures itself, and then drops the connection
            log.error("A request failed", exc_info=error)
    return problem(explained(error))


def explained(error: Exception) -> IntentlyError:
    """What the caller is told of a failure behind a route."""
    match error:
        case IntentlyError():
            return error
        case ModelError():
            return Invalid(str(error), code="bad_model")
        case OSError() if error.errno in DISK_FULL:
            return Unavailable(
                "The server's disk is full. Make room for its temporary files, and try again.",
                code="disk_full",
            )
    return IntentlyError("The server failed, and its log says why. Please report it as a bug.")


def _allowed(request: Request) -> dict[str, str] | None:
    """The router would name only the first of the path's methods."""
    path = getattr(request.scope.get("route"), "path_format", None)
    methods = request.app.openapi()["paths"].get(path, ["get"])
    return {"Allow": ", ".join(methods).upper()}


def _describe(error: Mapping[str, Any]) -> str:
    # A part in angle brackets is a union's branch, which the caller never wrote.
    parts = [part for part in error["loc"][1:] if part not in ("<one>", "<many>")]
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part[:80]}" for part in parts)
    message = {
        "extra_forbidden": "there is no such field; remove it, or check its spelling in /docs",
        "missing": "it is required",
        "model_attributes_type": "it should be a JSON object",
        "model_type": "it should be a JSON object",
        "string_unicode": "the text contains a lone surrogate, which is half of a character; send it whole",
    }.get(error["type"], error["msg"].removeprefix("Value error, "))
    return f"{place.removeprefix('.') or error['loc'][0]}: {message}."
