"""A query starts here, and goes on in intently.serving.queries."""

from fastapi import Request, Response

from intently.api.batches import bad_texts, respond_to_batch
from intently.api.calls import Call, ProjectQuery, respond
from intently.api.problems import problem_responses
from intently.api.routing import QuickRoute, needs, new_router
from intently.schemas.classify import Answers, Batch, Query, QueryOptions
from intently.schemas.common import Revised
from intently.serving.access import Scope
from intently_models.engine import Answer

router = new_router("classify", QuickRoute)


@router.post("/classify", response_model=Answer, responses=problem_responses(429))
@needs(Scope.CLASSIFY)
async def classify(query: Query, request: Request, project: ProjectQuery = None) -> Response:
    """Name the class of a text, or say why there is none."""
    answers = await _classify(Call.of(request, project), [query.text], query)
    return respond(Revised(answers.value[0], answers.revision))


@router.post("/classify/batch", response_model=Answers, responses=problem_responses(429))
@needs(Scope.CLASSIFY)
async def classify_batch(batch: Batch, request: Request, project: ProjectQuery = None) -> Response:
    """Each text gets the answer that it would get alone."""
    call = Call.of(request, project)
    bad = bad_texts(batch, call.service.settings)
    good = [text for index, text in enumerate(batch.texts) if index not in bad]
    answers = await _classify(call, good, batch)
    in_turn = iter(answers.value)
    results = [bad.get(index) or next(in_turn) for index in range(len(batch.texts))]
    return respond_to_batch(results, answers.revision)


async def _classify(call: Call, texts: list[str], options: QueryOptions) -> Revised[list[Answer]]:
    if options.explain:
        call.caller.require(Scope.WRITE, "`explain` shows stored examples, so it")
    return await call.service.queries.classify(call.project, texts, options.for_engine())
