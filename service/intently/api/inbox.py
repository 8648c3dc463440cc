from functools import partial
from typing import Annotated, Any

from fastapi import Body, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from intently.api.calls import Call, Paging, Reading, Words, Writing, respond
from intently.api.problems import problem_responses
from intently.api.progress import REPORT_OR_LINES, Watcher
from intently.api.routing import needs, new_router
from intently.api.uploads import UPLOAD, options_of, read_upload
from intently.schemas.common import Page, Revised
from intently.schemas.queries import (
    DiscoverRequest,
    Discovery,
    FeedbackReceipt,
    FeedbackRequest,
    NextQueries,
    Stats,
    UploadOptions,
    UploadReport,
)
from intently.schemas.review import LoggedQuery, Review, ReviewDecision, Reviewed
from intently.serving.access import Scope

router = new_router("queries")

_TEXTS = {
    "type": "object",
    "properties": {"texts": {"type": "array", "items": {"type": "string"}}},
    "required": ["texts"],
}
_FILE: dict[str, Any] = UPLOAD["requestBody"]
_TEXTS_OR_FILE = {
    "requestBody": _FILE | {"content": {"application/json": {"schema": _TEXTS}, **_FILE["content"]}}
}


@router.post(
    "/queries", response_model=UploadReport, responses={200: REPORT_OR_LINES}, openapi_extra=_TEXTS_OR_FILE
)
@needs(Scope.WRITE, upload=True)
async def upload_queries(request: Request, options: Annotated[UploadOptions, Query()]) -> Response:
    """Store messages that have no labels, all or none: `{texts}`, a text a line, or a table's column."""
    Call.of(request, options.project)  # before a large file has come in vain
    data, fields = await read_upload(request)
    options = options_of(request, fields, UploadOptions)
    call = Call.of(request, options.project)
    uploads, watcher = call.service.uploads, Watcher(call, options.cancel_on_disconnect)
    pile = await call.run_long_task(uploads.read, data, options)
    return await watcher.respond(partial(uploads.store, call.target, pile), with_lines=options.progress)


@router.get("/queries", response_model=Page[LoggedQuery])
@needs(Scope.WRITE)
def list_queries(call: Reading, window: Paging, q: Words = "") -> Response:
    """Uploaded and logged queries, oldest first."""
    return respond(call.service.uploads.search(call.project, q, window))


@router.delete("/queries", status_code=204, responses=problem_responses(412))
@needs(Scope.ADMIN)
def delete_queries(call: Writing) -> Response:
    """Delete every uploaded and logged query."""
    return respond(call.service.uploads.delete_all(call.target))


@router.post("/discover", response_model=Discovery)
@needs(Scope.WRITE, writes=False)
async def discover(
    call: Reading,
    request: Annotated[DiscoverRequest | None, Body()] = None,
    limit: Annotated[int | None, Query(ge=0, lt=2**31, description="As in the body.")] = None,
) -> Response:
    """Sort the queries into intents. Nothing is stored: POST /review makes a group a class."""
    request = request or DiscoverRequest()
    request.limit = request.limit if limit is None else limit
    return respond(await call.run_while_connected(call.service.intent_finder.run, call.project, request))


@router.get("/review/next", response_model=NextQueries)
@needs(Scope.WRITE)
async def next_queries(call: Reading, limit: Annotated[int, Query(ge=0, le=1000)] = 20) -> Response:
    """The queries whose labels would teach the project most."""
    return respond(await call.run_while_connected(call.service.selector.next, call.project, limit))


@router.get("/review", response_model=Review)
@needs(Scope.WRITE)
async def list_review_groups(call: Reading, window: Paging, q: Words = "") -> Response:
    """Unsure and refused queries, grouped by likeness. The project's `log_queries` turns the log on."""
    return respond(await call.run_long_task(call.service.review.groups, call.project, q, window))


@router.post("/review", response_model=Reviewed, responses=problem_responses(412))
@needs(Scope.WRITE)
def review_queries(decision: ReviewDecision, call: Writing) -> Response:
    """Make logged queries examples of a class, of a new class or of none; or delete them."""
    reviewed = call.service.review.decide(call.target, decision)
    return respond(Revised(reviewed, reviewed.revision))


@router.post("/feedback", response_model=FeedbackReceipt, responses=problem_responses(429))
@needs(Scope.CLASSIFY, writes=True)
async def give_feedback(feedback: FeedbackRequest, call: Reading) -> Response:
    """Say what an answer should have been. No answer changes until the query is labelled."""
    async with call.request.app.state.admission.writes.turn(call.project):
        return respond(await run_in_threadpool(call.service.stats.take_feedback, call.project, feedback))


@router.get("/stats", response_model=Stats)
@needs(Scope.WRITE)
def get_stats(call: Reading, days: Annotated[int, Query(ge=1, le=400)] = 30) -> Response:
    """Answers by day and class, up to today. It holds no text, and works with logging off."""
    return respond(call.service.stats.read(call.project, days))
