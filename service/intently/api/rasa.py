"""Rasa's route, so that a client of Rasa only changes its URL."""

from contextlib import suppress

import regex
from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool

from intently.api.calls import Call, ProjectQuery, respond
from intently.api.problems import problem_responses
from intently.api.routing import needs, new_router
from intently.errors import Invalid, NotFound
from intently.schemas.common import Revised
from intently.schemas.rasa import Parsed, ParsedIntent, ParseRequest
from intently.serving.access import Scope
from intently.text import check_lengths, is_blank, normalize
from intently_models.engine import Answer, Options

router = new_router("rasa")

FALLBACK = "nlu_fallback"
_OPTIONS = Options(top_k=10)
_TOKEN = regex.compile(r"\w+(?:['’.@-]\w+)*")
# What a button sends: /affirm, or /inform{"city": "Oslo"}.
_PAYLOAD = regex.compile(r"/([^{]+)(?:\{.*\})?", regex.DOTALL)


@router.post("/model/parse", response_model=Parsed, responses=problem_responses(429))
@needs(Scope.CLASSIFY, token_in_query=True)
async def parse(message: ParseRequest, request: Request, project: ProjectQuery = None) -> Response:
    """Classify in Rasa's shapes. The key may also come as `?token=`."""
    call = Call.of(request, project)
    check_lengths([message.text], call.service.settings.max_text_length)
    try:
        text = normalize(message.text)
    except ValueError as error:
        raise Invalid(f"text: {error}.") from None
    ranking = await _named(call, text) or await _classified(call, text)
    parsed = Parsed(
        text=message.text,
        intent=ranking.value[0] if ranking.value else ParsedIntent(name=None, confidence=0.0),
        text_tokens=[token.span() for token in _TOKEN.finditer(message.text)],
        intent_ranking=ranking.value,
    )
    return respond(Revised(parsed, ranking.revision))


async def _named(call: Call, text: str) -> Revised[list[ParsedIntent]] | None:
    if payload := _PAYLOAD.fullmatch(text):
        with suppress(NotFound):
            found = await run_in_threadpool(call.service.classes.get, call.project, payload[1].strip())
            return Revised([ParsedIntent(name=found.value.name, confidence=1.0)], found.revision)
    return None


async def _classified(call: Call, text: str) -> Revised[list[ParsedIntent]]:
    answers = await call.service.queries.classify(call.project, [] if is_blank(text) else [text], _OPTIONS)
    return Revised(_ranking(answers.value[0]) if answers.value else [], answers.revision)


def _ranking(answer: Answer) -> list[ParsedIntent]:
    ranking = [ParsedIntent(name=one.label, confidence=one.confidence) for one in answer.ranking]
    if answer.label is None:  # never less than the runner-up's, since clients sort by confidence
        ranking.insert(
            0, ParsedIntent(name=FALLBACK, confidence=max(answer.confidence, 1 - answer.confidence))
        )
    return ranking
