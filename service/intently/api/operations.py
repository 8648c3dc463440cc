from fastapi import Request, Response
from pydantic import BaseModel

from intently.api.calls import Reading, respond
from intently.api.problems import problem_responses
from intently.api.routing import needs, new_router
from intently.schemas.projects import Info
from intently.serving.access import Scope

router = new_router("operations")


class Status(BaseModel):
    status: str


@router.get("/health")
@needs(None)
async def health() -> Status:
    """The process lives."""
    return Status(status="ok")


@router.get("/ready", responses=problem_responses(503))
@needs(None)
def ready(request: Request) -> Status:
    """The model is loaded and the database answers."""
    request.app.state.service.database.ping()  # the server does not listen until the model is loaded
    return Status(status="ready")


@router.get("/info", response_model=Info)
@needs(Scope.CLASSIFY)
def info(call: Reading) -> Response:
    """The release, the project's model and the limits."""
    return respond(call.service.projects.info(call.project))
