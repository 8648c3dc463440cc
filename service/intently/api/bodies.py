"""Reading a request's body under its limits."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator
from typing import Any, NoReturn

from fastapi import Request
from starlette.requests import ClientDisconnect

from intently.api.admission import Admission
from intently.errors import Invalid, TooLarge

SMALL_BYTES = 32 * 1024  # so much is always let in, or large writes could crowd queries out
SILENT_SECONDS = 60  # a client that has vanished must not keep its share of the memory
_JSON_TYPE = (b"content-type", b"application/json")


class LimitedRequest(Request):
    """Call `release` when it is answered."""

    def __init__(self, original: Request, setting: str, *, as_json: bool = False) -> None:
        if as_json and _JSON_TYPE not in original.scope["headers"]:  # `curl -d` calls everything a form
            others = [header for header in original.scope["headers"] if header[0] != b"content-type"]
            original.scope["headers"] = [*others, _JSON_TYPE]
        super().__init__(original.scope, original.receive)
        self._parsed: Any = None
        self._admission: Admission = original.app.state.admission
        self._setting = setting
        self._limit: int = getattr(original.app.state.service.settings, setting)
        self._reserved = 0

    async def stream(self) -> AsyncGenerator[bytes, None]:
        self._make_room(int(self.headers.get("content-length", 0)))
        chunks, size = super().stream(), 0
        while (chunk := await self._next(chunks)) is not None:
            size += len(chunk)
            self._make_room(size)
            yield chunk

    async def json(self) -> Any:
        if self._parsed is None and (body := await self.body()):
            self._parsed = _parse(body)
        return self._parsed

    def release(self) -> None:
        if self._reserved:
            self._admission.release(self._setting, self._reserved)

    def _make_room(self, size: int) -> None:
        if size > self._limit:
            raise TooLarge(
                f"The body is larger than {self._limit:,} bytes. "
                f"Send it in parts, or raise INTENTLY_{self._setting.upper()}.",
                limit=self._limit,
            )
        if size > max(SMALL_BYTES, self._reserved):
            self._admission.reserve(self._setting, self._limit, size - self._reserved)
            self._reserved = size

    async def _next(self, chunks: AsyncIterator[bytes]) -> bytes | None:
        if not self._reserved:
            return await anext(chunks, None)
        try:
            async with asyncio.timeout(SILENT_SECONDS):
                return await anext(chunks, None)
        except TimeoutError:
            raise ClientDisconnect from None


def _parse(body: bytes) -> Any:
    try:
        return _DECODER.decode(body.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise Invalid(f"The body is not UTF-8 at byte {error.start}. Send JSON in UTF-8.") from None
    except RecursionError:
        raise Invalid("The body's JSON is nested too deeply. Flatten it.") from None
    except ValueError as error:
        raise Invalid(f"The body is not valid JSON: {error}.") from None


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON number")


_DECODER = json.JSONDecoder(parse_constant=_refuse_constant)
