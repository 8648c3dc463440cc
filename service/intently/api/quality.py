from typing import Annotated

from fastapi import Body, Query, Response

from intently.api.calls import DryRun, Paging, Reading, Writing, respond
from intently.api.problems import problem_responses
from intently.api.routing import needs, new_router
from intently.schemas.common import Revised
from intently.schemas.conflicts import CHECKED_EXAMPLES, ConflictId, ConflictKind, Conflicts, Dismissal
from intently.schemas.evaluation import Calibrated, CalibrationRequest, Evaluation, EvaluationRequest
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


@router.post("/calibrate", response_model=Calibrated, responses=problem_responses(412))
@needs(Scope.ADMIN)
async def calibrate(request: CalibrationRequest, call: Writing, dry_run: DryRun = False) -> Response:
    """Fit confidence, and set the threshold that answers most while it keeps a precision with 90% certainty.

    If the sample supports none, the error `precision_out_of_reach` holds the `best` that it does support.
    """
    result = await call.run_while_connected(call.service.evaluator.calibrate, call.target, request, dry_run)
    return respond(Revised(result, result.revision))


@router.get("/conflicts", response_model=Conflicts)
@needs(Scope.WRITE)
async def list_conflicts(
    call: Reading,
    window: Paging,
    kind: ConflictKind | None = None,
    max_examples: Annotated[
        int, Query(ge=2, le=200_000, description="In a larger project, check only so many examples.")
    ] = CHECKED_EXAMPLES,
    dismissed: Annotated[
        bool, Query(description="List those that were dismissed, in place of the others.")
    ] = False,
) -> Response:
    """Texts with two labels, examples that look mislabelled, and classes that overlap or are too small."""
    search = call.service.conflicts.search
    return respond(
        await call.run_while_connected(search, call.project, kind, max_examples, window, dismissed)
    )


@router.post("/conflicts/dismissed", status_code=204, responses=problem_responses(412))
@needs(Scope.WRITE)
def dismiss_conflict(dismissal: Dismissal, call: Writing) -> Response:
    """Say that a conflict is none, so that it is not listed again."""
    return respond(call.service.conflicts.dismiss(call.target, dismissal.id, True))


@router.delete("/conflicts/dismissed/{id}", status_code=204, responses=problem_responses(412))
@needs(Scope.WRITE)
def restore_conflict(id: ConflictId, call: Writing) -> Response:
    """List a dismissed conflict again."""
    return respond(call.service.conflicts.dismiss(call.target, id, False))
