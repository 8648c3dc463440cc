from fastapi import Request, Response

from intently.api.calls import Paging, Reading, RowId, Writing, respond
from intently.api.problems import problem_responses
from intently.api.routing import REVISION_HEADER, needs, new_router
from intently.api.uploads import UPLOAD, read_upload
from intently.schemas.common import Page
from intently.schemas.training import Job, ModelDetails, ModelId, RetrainOptions
from intently.serving.access import Scope

router = new_router("training")


@router.post("/admin/retrain", status_code=202, response_model=Job, responses=problem_responses(409, 412))
@needs(Scope.ADMIN)
def retrain(call: Writing, options: RetrainOptions | None = None) -> Response:
    """Adapt the project's base model to its examples, and switch to the result if that is no worse.

    A project has one live job: while a retrain is queued or running, this answers with that one.
    """
    return respond(call.service.jobs.retrain(call.target, options or RetrainOptions()), 202)


@router.get("/admin/jobs", response_model=Page[Job])
@needs(Scope.ADMIN)
def list_jobs(call: Reading, window: Paging) -> Response:
    """The newest first."""
    return respond(call.service.jobs.search(call.project, window))


@router.get("/admin/jobs/{id}", response_model=Job)
@needs(Scope.ADMIN)
def get_job(id: RowId, call: Reading) -> Response:
    return respond(call.service.jobs.get(call.project, id))


@router.delete("/admin/jobs/{id}", response_model=Job, responses=problem_responses(409, 412))
@needs(Scope.ADMIN)
def cancel_job(id: RowId, call: Writing) -> Response:
    """Cancel a job that is queued or running. It stays in the list."""
    return respond(call.service.jobs.cancel(call.target, id))


@router.get("/admin/models", response_model=Page[ModelDetails])
@needs(Scope.ADMIN)
def list_models(call: Reading, window: Paging) -> Response:
    """The models that the project may use: the newest first, and the built-in ones last."""
    return respond(call.service.versions.search(call.project, window))


@router.post(
    "/admin/models",
    status_code=201,
    response_model=ModelDetails,
    responses=problem_responses(412),
    openapi_extra=UPLOAD,
)
@needs(Scope.ADMIN, upload=True, limit="max_model_bytes")
async def upload_model(request: Request, call: Writing) -> Response:
    """Check a ZIP of a model folder and store it for the project. It is not activated.

    If the client leaves before the check has ended, nothing is stored.
    """
    archive, _ = await read_upload(request)
    return respond(await call.run_while_connected(call.service.versions.upload, call.target, archive), 201)


@router.post(
    "/admin/models/{id}/activate",
    response_model=ModelDetails,
    responses={202: {"model": Job, "headers": REVISION_HEADER}, **problem_responses(409, 412)},
)
@needs(Scope.ADMIN)
def activate_model(id: ModelId, call: Writing) -> Response:
    """Switch the project to a model, forward or back. If many texts must be encoded first, a job does it."""
    result = call.service.versions.activate(call.target, id)
    return respond(result, 202 if isinstance(result.value, Job) else 200)


@router.get(
    "/admin/models/{id}/archive",
    response_class=Response,
    responses={200: {"headers": REVISION_HEADER, "content": {"application/zip": {}}}},
)
@needs(Scope.ADMIN)
def download_model(id: ModelId, call: Reading) -> Response:
    """The model's folder as a ZIP of safetensors and JSON, which `POST /admin/models` takes."""
    archive = call.service.versions.archive(call.project, id)
    headers = {"X-Revision": str(archive.revision), "Content-Disposition": f'attachment; filename="{id}.zip"'}
    return Response(archive.value, headers=headers, media_type="application/zip")
