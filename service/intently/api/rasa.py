"""Rasa's route, so that a client of Rasa only changes its URL."""

from typing import Annotated

from fastapi import Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from intently.api.calls import Call, ProjectQuery, respond
from intently.api.problems import problem_responses
from intently.api.rasa_messages import Payload, parsed_message, ranking_of, read_payload
from intently.api.routing import needs, new_router
from intently.errors import Invalid, NotFound
from intently.schemas.common import PROJECT_NAME_PATTERN, Revised
from intently.schemas.rasa import Parsed, ParseRequest
from intently.serving.access import Scope
from intently.text import check_lengths, is_blank, normalize
from intently_models.engine import Options

router = new_router("rasa")

_OPTIONS = Options(top_k=10)

RetrievalIntents = Annotated[
    bool, Query(description="Report `faq/hours` as the intent `faq`, with a `response_selector`.")
]


@router.post("/model/parse", response_model=Parsed, responses=problem_responses(429))
@needs(Scope.CLASSIFY, token_in_query=True)
async def parse(
    message: ParseRequest,
    request: Request,
    project: ProjectQuery = None,
    retrieval_intents: RetrievalIntents = False,
) -> Response:
    """Classify in Rasa's shapes. The key may also come as `token`, in the query or the body."""
    call = Call.of(request, project)
    check_lengths([message.text], call.service.settings.max_text_length)
    try:
        text = normalize(message.text)
    except ValueError as error:
        raise Invalid(f"text: {error}.") from None
    payload = await _payload(call, message.text)
    texts = [] if payload or is_blank(text) else [text]
    answers = await call.service.queries.classify(call.project, texts, _OPTIONS)
    if payload:
        parsed = parsed_message(message.text, [payload.intent], payload.entities, retrieval_intents)
    else:
        parsed = parsed_message(message.text, ranking_of(answers.value), [], retrieval_intents)
    return respond(Revised(parsed, answers.revision))


@router.post("/rasa/{project}/model/parse", response_model=Parsed, responses=problem_responses(429))
@needs(Scope.CLASSIFY, token_in_query=True)
async def parse_for_rasa(
    message: ParseRequest,
    request: Request,
    project: Annotated[str, Path(pattern=PROJECT_NAME_PATTERN)],
    retrieval_intents: RetrievalIntents = True,
) -> Response:
    """For Rasa's `endpoints.yml`, whose URL can have no query. Retrieval intents come as Rasa needs them."""
    return await parse(message, request, project, retrieval_intents)


async def _payload(call: Call, text: str) -> Payload | None:
    """Rasa asks its domain whether `/some words` is a button's. Here only a class can say so."""
    payload = read_payload(text)
    if payload and payload.may_be_prose:
        try:
            await run_in_threadpool(call.service.classes.get, call.project, payload.intent.name or "")
        except NotFound:
            return None
    return payload
