"""Reading a request's body under its limits."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import ExitStack
from tempfile import SpooledTemporaryFile
from typing import Any, NoReturn

from fastapi import Request
from starlette.requests import ClientDisconnect

from intently.api.admission import Admission, project_of
from intently.errors import Invalid, TooLarge
from intently.settings import MEGABYTE

SMALL_BYTES = 32 * 1024  # so much is always let in, or large writes could crowd queries out
SILENT_SECONDS = 60  # a client that has vanished must not keep its share
SPOOL_BYTES = 4 * MEGABYTE  # a larger body waits on disk until all of it has come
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
        self._releases = ExitStack()

    async def stream(self) -> AsyncGenerator[bytes, None]:
        """A large body takes room in memory only once it is whole, so a slow client holds up nobody."""
        self._check_size(int(self.headers.get("content-length", 0)))
        chunks, start = super().stream(), b""
        while len(start) <= SMALL_BYTES:
            if (chunk := await anext(chunks, None)) is None:
                yield start
                yield b""
                return
            start += chunk
            self._check_size(len(start))

        arriving, whole = self._admission.arriving_bodies, self._admission.whole_bodies
        setting, project = self._setting, project_of(self)
        with SpooledTemporaryFile(SPOOL_BYTES) as spool:
            chunk, size = start, 0
            try:
                while chunk is not None:
                    self._check_size(size + len(chunk))
                    arriving.take(setting, self._limit, project, len(chunk))
                    size += len(chunk)
                    spool.write(chunk)
                    chunk = await _next_in_time(chunks)
            finally:
                arriving.release(setting, project, size)
            whole.take(setting, self._limit, project, size)
            self._releases.callback(whole.release, setting, project, size)
            spool.seek(0)
            while chunk := spool.read(MEGABYTE):
                yield chunk
            yield b""

    async def json(self) -> Any:
        if self._parsed is None and (body := await self.body()):
            self._parsed = _parse(body)
        return self._parsed

    def release(self) -> None:
        self._releases.close()

    def _check_size(self, size: int) -> None:
        if size > self._limit:
            raise TooLarge(
                f"The body is larger than {self._limit:,} bytes. "
                f"Send it in parts, or raise INTENTLY_{self._setting.upper()}.",
                limit=self._limit,
            )


async def _next_in_time(chunks: AsyncIterator[bytes]) -> bytes | None:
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
