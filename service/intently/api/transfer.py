import asyncio
import logging
from collections.abc import AsyncIterator
from concurrent.futures import Future
from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import StreamingResponse
from pydantic import ValidationError

from intently.api.calls import Call, Reading, respond
from intently.api.problems import explained, members, problem_responses
from intently.api.routing import REVISION_HEADER, needs, new_router
from intently.api.uploads import UPLOAD, read_upload
from intently.errors import IntentlyError
from intently.formats import WRITERS, Dataset, ExportFormat
from intently.schemas.common import Revised
from intently.schemas.transfer import ImportEvent, ImportFailure, ImportOptions, ImportReport
from intently.serving.access import Scope

log = logging.getLogger(__name__)
router = new_router("transfer")

PROGRESS_SECONDS = 0.25
_LINES = "application/x-ndjson"


@router.post(
    "/import",
    response_model=ImportReport,
    responses={
        200: {"headers": REVISION_HEADER, "content": {_LINES: {"schema": {"type": "string"}}}},
        **problem_responses(412),
    },
    openapi_extra=UPLOAD,
)
@needs(Scope.WRITE, upload=True)
async def import_file(request: Request, options: Annotated[ImportOptions, Query()]) -> Response:
    """Import a spreadsheet, JSON or another tool's export: all of it, or nothing.

    With `progress`, each line is `{stage, done, total}`. The last has the stage `done` and a `report`, or
    `failed` and an `error`.
    """
    _permitted(request, options)  # before a large file has come in vain
    data, fields = await read_upload(request)
    options = _validated(fields | dict(request.query_params))
    call = _permitted(request, options)
    service = call.service
    dataset = await call.run_long_task(service.importer.read, data, options)
    if options.progress:
        await call.run_long_task(service.importer.preview, call.target, dataset, options)  # for its status
        headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
        return StreamingResponse(_start(call, dataset, options), headers=headers, media_type=_LINES)
    report = await call.run_long_task(service.importer.run, call.target, dataset, options)
    return respond(Revised(report, report.revision))


@router.get(
    "/export",
    response_class=Response,
    responses={
        200: {"headers": REVISION_HEADER, "content": {writer.media_type: {} for writer in WRITERS.values()}}
    },
)
@needs(Scope.WRITE)
async def export_file(call: Reading, format: ExportFormat = "jsonl") -> Response:
    """The classes and examples. Only `json` also holds descriptions, thresholds, metadata and settings."""
    file = await call.run_long_task(call.service.exporter.run, call.project, format)
    headers = {
        "X-Revision": str(file.revision),
        "Content-Disposition": f'attachment; filename="{call.project}{WRITERS[format].suffix}"',
    }
    return Response(file.value, headers=headers, media_type=WRITERS[format].media_type)


def _permitted(request: Request, options: ImportOptions) -> Call:
    call = Call.of(request, options.project, options.if_revision)
    if options.mode == "replace":
        call.caller.require(Scope.ADMIN, "A replacing import")
    if options.settings:
        call.caller.require(Scope.ADMIN, "Importing a project's settings")
    return call


def _validated(options: dict[str, str]) -> ImportOptions:
    """A form may hold options beside its file."""
    try:
        return ImportOptions.model_validate(options)
    except ValidationError as error:
        found = [{**one, "loc": ("body", *one["loc"])} for one in error.errors()]
        raise RequestValidationError(found) from None


def _start(call: Call, dataset: Dataset, options: ImportOptions) -> AsyncIterator[str]:
    """The import goes on if its client leaves, as one without `progress` does."""
    latest = ImportEvent(stage="encoding")

    def note(done: int, total: int) -> None:
        nonlocal latest
        latest = ImportEvent(stage="encoding" if done < total else "storing", done=done, total=total)

    work = call.service.long_tasks.submit(call.service.importer.run, call.target, dataset, options, note)

    async def lines() -> AsyncIterator[str]:
        while not work.done():
            yield latest.model_dump_json() + "\n"
            await asyncio.sleep(PROGRESS_SECONDS)
        yield _last_event(work, latest).model_dump_json() + "\n"

    return lines()


def _last_event(work: Future[ImportReport], latest: ImportEvent) -> ImportEvent:
    try:
        return latest.model_copy(update={"stage": "done", "report": work.result()})
    except Exception as error:
        if not isinstance(error, IntentlyError):
            log.exception("An import failed")
        refusal = explained(error)
    failure = ImportFailure(**members(refusal))
    return latest.model_copy(update={"stage": "failed", "error": failure})
