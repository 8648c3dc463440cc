from dataclasses import replace
from functools import partial
from typing import Annotated

from fastapi import Query, Request, Response

from intently.api.calls import Call, Reading
from intently.api.problems import problem_responses
from intently.api.progress import REPORT_OR_LINES, Watcher
from intently.api.routing import REVISION_HEADER, needs, new_router
from intently.api.uploads import UPLOAD, options_of, read_upload
from intently.formats import WRITERS, ExportFormat
from intently.schemas.transfer import ImportOptions, ImportReport
from intently.serving.access import Scope

router = new_router("transfer")


@router.post(
    "/import",
    response_model=ImportReport,
    responses={
        200: REPORT_OR_LINES,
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
    options = options_of(request, fields, ImportOptions)
    call = _permitted(request, options)
    importer = call.service.importer
    watcher = Watcher(call, options.cancel_on_disconnect)
    dataset = await call.run_long_task(importer.read, data, options)
    if options.progress:
        await call.run_long_task(importer.preview, call.target, dataset, options)  # for its status
    return await watcher.respond(
        partial(importer.run, call.target, dataset, options), with_lines=options.progress
    )


@router.get(
    "/export",
    response_class=Response,
    responses={
        **problem_responses(410),
        200: {"headers": REVISION_HEADER, "content": {writer.media_type: {} for writer in WRITERS.values()}},
    },
)
@needs(Scope.WRITE)
async def export_file(
    call: Reading,
    format: ExportFormat = "jsonl",
    revision: Annotated[int | None, Query(ge=0, lt=2**63, description="The project as it was then.")] = None,
) -> Response:
    """The classes and examples. Only `json` also holds all the fields of a class, and settings."""
    file = await call.run_long_task(call.service.exporter.run, call.project, format, revision)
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
    return replace(call, scope=Scope.ADMIN) if options.settings or options.mode == "replace" else call
