"""Following an upload's work: as lines of JSON, and stopping it if its client leaves."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from typing import Any, Protocol

from fastapi import Response
from fastapi.responses import StreamingResponse

from intently.api.calls import Call, respond
from intently.api.problems import explained, members
from intently.api.routing import REVISION_HEADER
from intently.errors import Cancelled, IntentlyError
from intently.registry.encoding_store import Progress
from intently.schemas.common import Revised
from intently.schemas.transfer import ImportEvent, ImportFailure

log = logging.getLogger(__name__)

PROGRESS_SECONDS = 0.25
_LINES = "application/x-ndjson"
REPORT_OR_LINES = {"headers": REVISION_HEADER, "content": {_LINES: {"schema": {"type": "string"}}}}


class Report(Protocol):
    revision: int


class Watcher:
    """Make it once the body has been read."""

    _running: set["asyncio.Task[Any]"] = set()  # noqa: RUF012 (the event loop keeps only weak references)

    def __init__(self, call: Call, cancel_on_disconnect: bool) -> None:
        self._call = call
        self._latest = ImportEvent(stage="encoding")
        self._left = asyncio.create_task(call.disconnect()) if cancel_on_disconnect else None

    async def respond(self, work: Callable[[Progress], Report], *, with_lines: bool) -> Response:
        task = asyncio.create_task(self._call.run_long_task(work, self._note))
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        if with_lines:
            headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
            return StreamingResponse(self._lines(task), headers=headers, media_type=_LINES)
        report = await task
        return respond(Revised(report, report.revision))

    def _note(self, done: int, total: int) -> None:
        if self._left and self._left.done():
            raise Cancelled("The client left, so nothing was stored.")
        self._latest = ImportEvent(stage="encoding" if done < total else "storing", done=done, total=total)

    async def _lines(self, task: "asyncio.Task[Report]") -> AsyncIterator[str]:
        while not task.done():
            yield self._latest.model_dump_json() + "\n"
            await asyncio.wait([task], timeout=PROGRESS_SECONDS)
        last: dict[str, object]
        try:
            last = {"stage": "done", "report": task.result()}
        except Exception as error:
            if not isinstance(error, IntentlyError):
                log.exception("An upload failed")
            last = {"stage": "failed", "error": ImportFailure(**members(explained(error)))}
        yield self._latest.model_copy(update=last).model_dump_json(serialize_as_any=True) + "\n"
