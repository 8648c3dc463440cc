"""A query starts here, and goes on in intently.serving.queries."""

import asyncio

from fastapi import Request, Response

from intently.api.batches import read_batch, respond_to_batch
from intently.api.calls import Call, ProjectQuery, respond
from intently.api.problems import problem_responses
from intently.api.routing import MAIL_TYPE, needs, new_router
from intently.api.uploads import options_of
from intently.query_forms import SentQuery, read_query
from intently.schemas.classify import Answers, Batch, MailOptions, Query, QueryOptions
from intently.schemas.common import Revised
from intently.serving.access import Scope
from intently_models.engine import Answer

router = new_router("classify")

_MAIL_BODY = {
    "requestBody": {"content": {MAIL_TYPE: {"schema": {"type": "string", "format": "binary"}}}},
}


async def _classify_mail(request: Request) -> Response:
    options = options_of(request, {}, MailOptions, lists=["candidates"])
    call = Call.of(request, options.project)
    sent = await asyncio.to_thread(read_query, await request.body(), call.service.settings.max_text_length)
    return await _answer(call, sent, options)


@router.post("/classify", response_model=Answer, responses=problem_responses(429), openapi_extra=_MAIL_BODY)
@needs(Scope.CLASSIFY, mail_handler=_classify_mail)
async def classify(query: Query, request: Request, project: ProjectQuery = None) -> Response:
    """Name the class of a text, a conversation or a mail, or say why there is none.

    Beside a body of type `message/rfc822`, the options go in the query string.
    """
    call = Call.of(request, project)
    arguments = query.form(), call.service.settings.max_text_length
    is_quick = query.mail is None and query.messages is None
    sent = read_query(*arguments) if is_quick else await asyncio.to_thread(read_query, *arguments)
    return await _answer(call, sent, query)


@router.post("/classify/batch", response_model=Answers, responses=problem_responses(429))
@needs(Scope.CLASSIFY)
async def classify_batch(batch: Batch, request: Request, project: ProjectQuery = None) -> Response:
    """Each query gets the answer that it would get alone."""
    call = Call.of(request, project)
    items = await asyncio.to_thread(read_batch, batch, call.service.settings)
    answers = await _classify(call, [item for item in items if isinstance(item, SentQuery)], batch)
    in_turn = iter(answers.value)
    results = [next(in_turn) if isinstance(item, SentQuery) else item for item in items]
    return respond_to_batch(results, answers.revision)


async def _answer(call: Call, sent: SentQuery, options: QueryOptions) -> Response:
    answers = await _classify(call, [sent], options)
    return respond(Revised(answers.value[0], answers.revision))


async def _classify(call: Call, sent: list[SentQuery], options: QueryOptions) -> Revised[list[Answer]]:
    if options.explain:
        call.caller.require(Scope.WRITE, "`explain` shows stored examples, so it")
    return await call.service.queries.classify(call.project, sent, options.for_engine())
