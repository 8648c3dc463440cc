"""The guard in front of every route: the key and the body's size are checked before the body is read."""

import json
import re
from collections.abc import AsyncGenerator, Callable, Coroutine
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel

from intently.access import Scope
from intently.api.problems import problem_responses
from intently.errors import Invalid, TooLarge
from intently.schemas.common import PROJECT_NAME_PATTERN
from intently.service import Service

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])
Handler = Callable[[Request], Coroutine[Any, Any, Response]]

REVISION_HEADER = {"X-Revision": {"description": "The project's revision.", "schema": {"type": "integer"}}}
_ONLY_A_PROJECT = re.compile(f"(?:project=({PROJECT_NAME_PATTERN.strip('^$')}))?")


@dataclass(frozen=True)
class Needs:
    scope: Scope | None
    upload: bool
    token_in_query: bool
    limit: str


def needs(
    scope: Scope | None, *, upload: bool = False, token_in_query: bool = False, limit: str | None = None
) -> Callable[[Endpoint], Endpoint]:
    """Every route says this, below its path. No scope makes it public.

    With `upload` the body may be as large as a file; with `token_in_query` the key may come as `?token=`.
    `limit` names the setting that bounds the body, where that is not the usual one.
    """

    def mark(endpoint: Endpoint) -> Endpoint:
        setting = limit or ("max_upload_bytes" if upload else "max_body_bytes")
        vars(endpoint)["needs"] = Needs(scope, upload, token_in_query, setting)
        return endpoint

    return mark


def new_router(tag: str, route_class: "type[GuardedRoute] | None" = None) -> APIRouter:
    return APIRouter(tags=[tag], route_class=route_class or GuardedRoute)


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
        if {"POST", "PUT", "PATCH"}.intersection(options.get("methods") or ()):
            statuses.append(413)
        options["responses"] = responses | problem_responses(*statuses) | (options.get("responses") or {})
        options["openapi_extra"] = extra | (options.get("openapi_extra") or {})
        options["operation_id"] = options.get("operation_id") or endpoint.__name__
        super().__init__(path, endpoint, **options)

    def unguarded_handler(self) -> Handler:
        return super().get_route_handler()

    def get_route_handler(self) -> Handler:
        handle, needs = self.unguarded_handler(), self.needs
        takes_json = self.body_field is not None and not needs.upload

        async def guard(original: Request) -> Response:
            service: Service = original.app.state.service
            request = _LimitedRequest(original, service, needs.limit)
            if needs.scope:
                caller = request.scope["auth"] = service.keyring.identify(_key(request, needs))
                caller.require(needs.scope)
            if takes_json:
                await request.read_json()
            return await handle(request)

        return guard


class QuickRoute(GuardedRoute):
    """For an endpoint that takes (body, request, project). It skips FastAPI's search for dependencies.

    A request that is not plainly right still goes FastAPI's way, so that its error is the usual one.
    """

    def unguarded_handler(self) -> Handler:
        handle_slowly, endpoint = super().unguarded_handler(), self.endpoint
        body_type: type[BaseModel] = next(iter(endpoint.__annotations__.values()))

        async def handle(request: Request) -> Response:
            if plain := _ONLY_A_PROJECT.fullmatch(request.scope["query_string"].decode("latin-1")):
                try:
                    body = body_type.model_validate(await request.json())
                except ValueError:
                    return await handle_slowly(request)
                response: Response = await endpoint(body, request, plain[1])
                return response
            return await handle_slowly(request)

        return handle


def _key(request: Request, needs: Needs) -> str | None:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return secret.encode("latin-1").strip().decode(errors="surrogateescape")
    return request.query_params.get("token") if needs.token_in_query else None


class _LimitedRequest(Request):
    def __init__(self, original: Request, service: Service, setting: str) -> None:
        super().__init__(original.scope, original.receive)
        self._setting = setting
        self._limit: int = getattr(service.settings, self._setting)

    async def stream(self) -> AsyncGenerator[bytes, None]:
        self._check_size(int(self.headers.get("content-length", 0)))
        size = 0
        async for chunk in super().stream():
            size += len(chunk)
            self._check_size(size)
            yield chunk

    async def read_json(self) -> None:
        """Whatever type the body claims: `curl -d` calls everything a form."""
        if not (body := await self.body()):
            return
        try:
            self._json = _DECODER.decode(body.decode().removeprefix("\ufeff"))
        except UnicodeDecodeError as error:
            raise Invalid(f"The body is not UTF-8 at byte {error.start}. Send JSON in UTF-8.") from None
        except RecursionError:
            raise Invalid("The body's JSON is nested too deeply. Flatten it.") from None
        except ValueError as error:
            raise Invalid(f"The body is not valid JSON: {error}.") from None
        if self.headers.get("content-type") != "application/json":
            others = [header for header in self.scope["headers"] if header[0] != b"content-type"]
            self.scope["headers"] = [*others, (b"content-type", b"application/json")]
            del self._headers

    def _check_size(self, size: int) -> None:
        if size > self._limit:
            raise TooLarge(
                f"The body is larger than {self._limit:,} bytes. "
                f"Send it in parts, or raise INTENTLY_{self._setting.upper()}."
            )


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON number")


_DECODER = json.JSONDecoder(parse_constant=_refuse_constant)
