"""Gives each request an id, a line in the log, and its place in the metrics."""

import logging
import re
from http import HTTPMethod
from random import getrandbits
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from intently.process.logs import log_fields, request_id
from intently.serving.queries import Served

log = logging.getLogger("intently.requests")

_USABLE_ID = re.compile(rb"[\w.:=+/-]{1,128}")
_METHODS = frozenset(method.value for method in HTTPMethod)
_POLLED = frozenset({"/health", "/ready", "/metrics"})


class RequestLog:
    """It records the route's template and never the URL, which can hold a key or a user's text."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status, own_id = perf_counter(), 500, _id_of(scope)
        request_id.set(own_id.decode())  # it stays set, for the server's own report of a failure

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (b"x-request-id", own_id)]
            await send(message)

        try:
            return await self._app(scope, receive, send_with_id)
        finally:
            _record(scope, status, perf_counter() - started)


def log_query(served: Served) -> None:
    for outcome in served.outcomes:
        fields = outcome.answer.model_dump(include={"label", "confidence", "reason"})
        log_fields(log, "query", text=outcome.text, **fields)


def _id_of(scope: Scope) -> bytes:
    for name, value in scope["headers"]:
        if name == b"x-request-id" and _USABLE_ID.fullmatch(value):
            return bytes(value)
    return b"%016x" % getrandbits(64)


def _record(scope: Scope, status: int, seconds: float) -> None:
    method = scope["method"] if scope["method"] in _METHODS else "other"
    route = getattr(scope.get("route"), "path_format", "unmatched")
    scope["app"].state.metrics.count_request(method, route, status, seconds)
    if status != 200 or route not in _POLLED:
        milliseconds, project = round(1000 * seconds, 2), scope.get("intently.project")
        log_fields(
            log, "request", method=method, route=route, status=status, ms=milliseconds, project=project
        )
