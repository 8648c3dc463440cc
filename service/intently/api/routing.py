"""The guard in front of every route: the key and the body's size are checked before the body is read."""

from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass
from inspect import iscoroutinefunction
from typing import Any, TypeVar

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute

from intently.api.admission import Admission, RequestQueue, project_of
from intently.api.bodies import LimitedRequest
from intently.api.problems import problem_responses
from intently.api.safeguards import refuse_ignored_safeguards
from intently.errors import Invalid
from intently.service import Service
from intently.serving.access import Scope

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])
Handler = Callable[[Request], Coroutine[Any, Any, Response]]

REVISION_HEADER = {"X-Revision": {"description": "The project's revision.", "schema": {"type": "integer"}}}
MAIL_TYPE = "message/rfc822"
WITH_BODY = frozenset({"POST", "PUT", "PATCH"})


@dataclass(frozen=True)
class Needs:
    scope: Scope | None
    upload: bool
    token_in_query: bool
    limit: str
    writes: bool
    mail_handler: Handler | None


def needs(
    scope: Scope | None,
    *,
    upload: bool = False,
    token_in_query: bool = False,
    limit: str | None = None,
    writes: bool | None = None,
    mail_handler: Handler | None = None,
) -> Callable[[Endpoint], Endpoint]:
    """Every route says this, below its path. No scope makes it public.

    With `upload` the body may be as large as a file. With `token_in_query` the key may come as `token`,
    in the query or the body.
    `limit` names the setting that bounds the body, where that is not the usual one. `writes` is for a POST
    whose scope misleads: by default, those of `write` and `admin` are taken to change something.
    `mail_handler` takes the endpoint's place where the body is a raw mail, which may be as large as a file.
    """

    def mark(endpoint: Endpoint) -> Endpoint:
        setting = limit or ("max_upload_bytes" if upload else "max_body_bytes")
        changes = scope in (Scope.WRITE, Scope.ADMIN) if writes is None else writes
        vars(endpoint)["needs"] = Needs(scope, upload, token_in_query, setting, changes, mail_handler)
        return endpoint

    return mark


def new_router(tag: str) -> APIRouter:
    return APIRouter(tags=[tag], route_class=GuardedRoute)


class GuardedRoute(APIRoute):
    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        if "needs" not in vars(endpoint):
            raise TypeError(f"The route {path} must say who may call it, with @needs(...).")
        self.needs: Needs = vars(endpoint)["needs"]
        statuses, responses, extra = [403], {}, {}
        if self.needs.scope:
            statuses += [401, 404, 422, 503]
            responses[options.get("status_code") or 200] = {"headers": REVISION_HEADER}
            extra = {"security": [{"key": []}], "x-scope": self.needs.scope.value}
        if self.needs.scope in (Scope.WRITE, Scope.ADMIN):
            statuses.append(429)
        if WITH_BODY.intersection(options.get("methods") or ()):
            statuses += [400, 413]
        options["responses"] = responses | problem_responses(*statuses) | (options.get("responses") or {})
        options["openapi_extra"] = extra | (options.get("openapi_extra") or {})
        options["operation_id"] = options.get("operation_id") or endpoint.__name__
        super().__init__(path, endpoint, **options)

    def get_route_handler(self) -> Handler:
        needs = self.needs
        usual = super().get_route_handler(), needs.limit, self.body_field is not None and not needs.upload

        async def guard(original: Request) -> Response:
            service: Service = original.app.state.service
            handle, limit, takes_json = usual
            if needs.mail_handler and original.headers.get("content-type", "").lower().startswith(MAIL_TYPE):
                handle, limit, takes_json = needs.mail_handler, "max_upload_bytes", False
            request = LimitedRequest(original, limit, as_json=takes_json)
            try:
                if needs.scope:
                    caller = request.scope["auth"] = service.keyring.identify(await _key(request, needs))
                    caller.require(needs.scope)
                if needs.writes and request.method != "GET":
                    refuse_ignored_safeguards(request, self.path_format)
                if takes_json:
                    await request.json()  # here, since FastAPI would turn its errors into a bare 400
                if needs.scope in (None, Scope.CLASSIFY):
                    return await handle(request)
                async with self._queue(request).turn(project_of(request)):
                    return await handle(request)
            finally:
                request.release()

        return guard

    def _queue(self, request: Request) -> RequestQueue:
        admission: Admission = request.app.state.admission
        if iscoroutinefunction(self.endpoint):
            return admission.long_requests
        return admission.reads if request.method == "GET" else admission.writes


async def _key(request: Request, needs: Needs) -> str | None:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return secret.encode("latin-1").strip().decode(errors="surrogateescape")
    if not needs.token_in_query:
        return None
    if token := request.query_params.get("token"):
        return token
    with suppress(Invalid):  # the route refuses the body, once the caller is known
        match await request.json():
            case {"token": str(token)}:  # as Rasa's own client sends it
                return token
    return None
