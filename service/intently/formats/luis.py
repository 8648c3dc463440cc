"""Microsoft LUIS's app export."""

from typing import Any

from intently.formats.collector import Collector
from intently.formats.json_values import items, objects, scalar

NONE_INTENT = "None"


def is_luis(document: dict[str, Any]) -> bool:
    return "luis_schema_version" in document or (
        isinstance(document.get("utterances"), list) and not document.keys() & {"intent", "label"}
    )


def read_luis(name: str, document: dict[str, Any], out: Collector) -> None:
    for where, intent in objects(name, document, "intents"):
        add_intent(where, scalar(where, intent, "name"), None, out)
    for where, utterance in objects(name, document, "utterances"):
        add_utterance(where, utterance, out)
    for where, _ in items(name, document, "patterns"):
        out.skip(where, "a pattern is a rule, not an example")


def add_intent(where: str, name: str, description: object, out: Collector) -> None:
    if name != NONE_INTENT:
        out.add_intent(where, name, description)


def add_utterance(where: str, utterance: dict[str, Any], out: Collector) -> None:
    text, intent = scalar(where, utterance, "text"), scalar(where, utterance, "intent")
    if intent == NONE_INTENT or utterance["intent"] is None:
        out.add(where, text, None)
    elif intent:
        out.add(where, text, intent)
    else:
        out.skip(where, "it has no intent")
