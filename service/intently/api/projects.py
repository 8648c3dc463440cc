from fastapi import Request, Response

from intently.api.calls import Call, IfRevision, Paging, respond
from intently.api.problems import problem_responses
from intently.api.routing import needs, new_router
from intently.schemas.common import Page, ProjectName
from intently.schemas.projects import ProjectDetails, ProjectPatch
from intently.serving.access import Scope

router = new_router("projects")


@router.get("/projects", responses={200: {}})
@needs(Scope.WRITE)
def list_projects(request: Request, window: Paging) -> Page[ProjectDetails]:
    """Those that the key may use."""
    call = Call.of(request, None)
    return call.service.projects.search(call.caller.project, window)


@router.get("/projects/{name}", response_model=ProjectDetails)
@needs(Scope.WRITE)
def get_project(name: ProjectName, request: Request) -> Response:
    call = Call.of(request, name)
    return respond(call.service.projects.get(call.project))


@router.patch("/projects/{name}", response_model=ProjectDetails, responses=problem_responses(412))
@needs(Scope.ADMIN)
def patch_project(
    name: ProjectName, patch: ProjectPatch, request: Request, if_revision: IfRevision = None
) -> Response:
    """Change the project's settings. Like any first write, this creates it."""
    call = Call.of(request, name, if_revision)
    return respond(call.service.projects.patch(call.target, patch))


@router.delete("/projects/{name}", status_code=204, responses=problem_responses(412))
@needs(Scope.ADMIN)
def delete_project(name: ProjectName, request: Request, if_revision: IfRevision = None) -> Response:
    """Delete the project with all that it holds, and its keys. `default` is left empty instead."""
    call = Call.of(request, name, if_revision)
    deleted = call.service.projects.delete(call.target)
    call.service.keyring.refresh()
    return respond(deleted)
