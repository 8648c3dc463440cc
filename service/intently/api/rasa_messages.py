"""Rasa's conventions for a parsed message: buttons' payloads, the fallback and retrieval intents."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import regex
from pydantic_core import from_json

from intently.errors import Invalid
from intently.formats.writers.rasa_yaml import RETRIEVAL_INTENT
from intently.schemas.rasa import Parsed, ParsedIntent
from intently.text import MAX_NAME_LENGTH, normalize
from intently_models.engine import Answer

FALLBACK = "nlu_fallback"
MAX_ENTITIES = 1000
_TOKEN = regex.compile(r"\w+(?:['’.@-]\w+)*")
# /affirm, /greet@0.8 or /inform{"city": "Oslo"}. As in Rasa, what follows the braces is ignored.
_PAYLOAD = regex.compile(
    r"\s*+/(?P<name>(?:[^{@]|@(?![0-9.]))++)(?:@(?P<confidence>[0-9.]++))?(?P<entities>\{.*\})?", regex.DOTALL
)


@dataclass(frozen=True)
class Payload:
    """What a button sends in place of a text."""

    intent: ParsedIntent
    entities: list[dict[str, Any]]
    may_be_prose: bool


def read_payload(text: str) -> Payload | None:
    match = _PAYLOAD.match(text)
    if not match or not (name := normalize(match["name"])):
        return None
    try:
        confidence = min(1.0, float(match["confidence"] or 1))
    except ValueError:
        confidence = 0.0
    return Payload(ParsedIntent(name=name, confidence=confidence), _entities(match), len(name.split()) > 1)


def ranking_of(answers: Sequence[Answer]) -> list[ParsedIntent]:
    """Of one text's answer. A blank text has none."""
    if not answers:
        return []
    (answer,) = answers
    ranking = [ParsedIntent(name=one.label, confidence=one.confidence) for one in answer.ranking]
    if answer.label is None:  # never less than the runner-up's, since clients sort by confidence
        confidence = max(1 - answer.confidence, answer.confidence, *(one.confidence for one in ranking))
        ranking.insert(0, ParsedIntent(name=FALLBACK, confidence=confidence))
    return ranking


def parsed_message(
    text: str, ranking: list[ParsedIntent], entities: list[dict[str, Any]], retrieval_intents: bool
) -> Parsed:
    selector = None
    if retrieval_intents:
        ranking, selector = _grouped(ranking), _response_selector(ranking)
    return Parsed(
        text=text,
        intent=ranking[0] if ranking else ParsedIntent(name=None, confidence=0.0),
        entities=entities,
        text_tokens=[token.span() for token in _TOKEN.finditer(text)],
        intent_ranking=ranking,
        response_selector=selector,
    )


def _entities(match: regex.Match[str]) -> list[dict[str, Any]]:
    try:
        given = from_json(match["entities"] or "{}", allow_inf_nan=False)
    except ValueError:  # Rasa too goes on without them
        return []
    start, end = match.span("entities")
    entities = [
        {"entity": name, "value": value, "start": start, "end": end, "extractor": "RegexMessageHandler"}
        for name, values in given.items()
        for value in (values if isinstance(values, list) else [values])
    ]
    # Each value repeats its name, so the text's length does not bound the answer's.
    if len(entities) > MAX_ENTITIES or any(len(name) > MAX_NAME_LENGTH for name in given):
        raise Invalid(
            f"A button's payload takes at most {MAX_ENTITIES:,} entities, with names of at most "
            f"{MAX_NAME_LENGTH} characters."
        )
    return entities


def _retrieval_intent(intent: ParsedIntent) -> str | None:
    match = RETRIEVAL_INTENT.fullmatch(intent.name or "")
    return match[1] if match else None


def _grouped(ranking: list[ParsedIntent]) -> list[ParsedIntent]:
    """A retrieval intent stands once, with the confidence of its best response."""
    best: dict[str | None, float] = {}
    for one in ranking:
        best.setdefault(_retrieval_intent(one) or one.name, one.confidence)
    return [ParsedIntent(name=name, confidence=confidence) for name, confidence in best.items()]


def _response_selector(ranking: list[ParsedIntent]) -> dict[str, Any]:
    responses: dict[str, list[dict[str, Any]]] = {}
    for one in ranking:
        if name := _retrieval_intent(one):
            responses.setdefault(name, []).append(
                {"intent_response_key": one.name, "confidence": one.confidence}
            )
    selector: dict[str, Any] = {}
    for name, ranked in responses.items():
        # Rasa takes the words of `utter_action` from its own domain.
        response = {**ranked[0], "utter_action": f"utter_{ranked[0]['intent_response_key']}", "responses": []}
        selector[name] = {"response": response, "ranking": ranked}
        selector.setdefault("default", selector[name])
    return selector | {"all_retrieval_intents": list(responses)}
