from typing import Annotated

from fastapi import Body, Query, Response

from intently.api.calls import Paging, Reading, Words, Writing, respond
from intently.api.problems import problem_responses
from intently.api.routing import needs, new_router
from intently.schemas.common import Revised
from intently.schemas.conflicts import CHECKED_EXAMPLES, ConflictKind, Conflicts
from intently.schemas.evaluation import Evaluation, EvaluationRequest
from intently.schemas.review import Review, ReviewDecision, Reviewed
from intently.serving.access import Scope

router = new_router("quality")


@router.post("/evaluate", response_model=Evaluation)
@needs(Scope.WRITE, writes=False)
async def evaluate(call: Reading, request: Annotated[EvaluationRequest | None, Body()] = None) -> Response:
    """Score a test set or, with none, cross-validate the stored examples."""
    service = call.service
    evaluated = await call.run_while_connected(
        service.evaluator.run, call.project, request or EvaluationRequest()
    )
    return respond(Revised(evaluated.evaluation, evaluated.evaluation.revision))


@router.get("/conflicts", response_model=Conflicts)
@needs(Scope.WRITE)
async def list_conflicts(
    call: Reading,
    window: Paging,
    kind: ConflictKind | None = None,
    max_examples: Annotated[
        int, Query(ge=2, le=200_000, description="In a larger project, check only so many examples.")
    ] = CHECKED_EXAMPLES,
) -> Response:
    """Texts with two labels, examples that look mislabelled, and classes that overlap or are too small."""
    service = call.service
    return respond(
        await call.run_long_task(service.conflicts.search, call.project, kind, max_examples, window)
    )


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
