from dataclasses import replace
from typing import Annotated

from fastapi import Path, Query, Response

from intently.api.calls import DryRun, Paging, Reading, Words, Writing, respond
from intently.api.problems import problem_responses
from intently.api.routing import needs, new_router
from intently.schemas.common import Page, Revised
from intently.schemas.history import (
    Diff,
    EraseRequest,
    Erasure,
    HistoryEntry,
    Promoted,
    PromoteRequest,
    Reverted,
    RevertRequest,
    RevisionDetails,
)
from intently.serving.access import Scope

router = new_router("history")

Listed = Annotated[int | None, Query(ge=0, lt=2**31, description="List only so many of each kind.")]


@router.get("/history", response_model=Page[HistoryEntry])
@needs(Scope.WRITE)
def list_history(
    call: Reading,
    window: Paging,
    class_name: Annotated[
        Words, Query(alias="class", max_length=1000, description="Only writes to this class.")
    ] = "",
) -> Response:
    """The project's writes, newest first."""
    return respond(call.service.history.search(call.project, class_name, window))


@router.get("/history/{revision}", response_model=RevisionDetails, responses=problem_responses(410))
@needs(Scope.WRITE)
def get_revision(
    revision: Annotated[int, Path(ge=0, lt=2**63)], call: Reading, limit: Listed = None
) -> Response:
    """One write, with its old and new values."""
    return respond(call.service.history.get(call.project, revision, limit))


@router.get("/diff", response_model=Diff, responses=problem_responses(410))
@needs(Scope.WRITE)
def get_diff(
    call: Reading,
    start: Annotated[int, Query(alias="from", ge=0, lt=2**63)],
    end: Annotated[
        int | None, Query(alias="to", ge=0, lt=2**63, description="By default the latest.")
    ] = None,
    limit: Listed = None,
) -> Response:
    """The net change between two revisions."""
    return respond(call.service.history.diff(call.project, start, end, limit))


@router.post("/revert", response_model=Reverted, responses=problem_responses(409, 410, 412))
@needs(Scope.WRITE)
async def revert(
    request: RevertRequest, call: Writing, dry_run: DryRun = False, limit: Listed = None
) -> Response:
    """Go back to a revision, or undo one write. Either is a new revision."""
    history, scope = call.service.history, Scope.ADMIN
    if request.undo is not None:
        scope = Scope(await call.run_long_task(history.scope_to_undo, call.project, request.undo))
    call.caller.require(scope, "Reverting" if request.undo is None else "Undoing this write")
    applied = await call.run_long_task(
        history.revert, replace(call, scope=scope).target, request, dry_run, limit
    )
    return respond(Revised(applied, applied.revision))


@router.post("/promote", response_model=Promoted, responses=problem_responses(409, 410, 412))
@needs(Scope.ADMIN)
async def promote(
    request: PromoteRequest, call: Writing, dry_run: DryRun = False, limit: Listed = None
) -> Response:
    """Make the project's classes, examples, thresholds and model exactly another's. Keys and queries stay."""
    call.caller.choose_project(request.source)
    applied = await call.run_long_task(call.service.promotion.run, call.target, request, dry_run, limit)
    return respond(Revised(applied, applied.revision))


@router.post("/erase", response_model=Erasure, responses=problem_responses(409, 412))
@needs(Scope.ADMIN)
async def erase(
    request: EraseRequest, call: Writing, dry_run: DryRun = False, limit: Listed = None
) -> Response:
    """Remove every example and query that holds a text, from the history too. It cannot be undone."""
    erasure = await call.run_long_task(call.service.eraser.run, call.target, request, dry_run, limit)
    return respond(Revised(erasure, erasure.revision))
