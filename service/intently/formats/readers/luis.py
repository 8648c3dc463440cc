"""Microsoft LUIS's app export."""

from typing import Any

from intently.formats.dataset import Skipped
from intently.formats.entries import (
    Entries,
    ExampleEntry,
    IntentEntry,
)
from intently.formats.input_file import InputFile
from intently.formats.parsing.json_values import items, objects, scalar

NONE_INTENT = "None"


def claims(file: InputFile) -> bool:
    document = file.json.document
    return "luis_schema_version" in document or (
        isinstance(document.get("utterances"), list) and not document.keys() & {"intent", "label"}
    )


def read(file: InputFile) -> Entries:
    name, document = file.name, file.json.document
    for where, intent in objects(name, document, "intents"):
        yield from read_intent(where, scalar(where, intent, "name"), None)
    for where, utterance in objects(name, document, "utterances"):
        yield from read_utterance(where, utterance)
    for where, _ in items(name, document, "patterns"):
        yield Skipped(where, "a pattern is a rule, not an example")


def read_intent(where: str, name: str, description: object) -> Entries:
    if name != NONE_INTENT:
        yield IntentEntry(where, name, description)


def read_utterance(where: str, utterance: dict[str, Any]) -> Entries:
    text, intent = scalar(where, utterance, "text"), scalar(where, utterance, "intent")
    if intent == NONE_INTENT or utterance["intent"] is None:
        yield ExampleEntry(where, text, None)
    elif intent:
        yield ExampleEntry(where, text, intent)
    else:
        yield Skipped(where, "it has no intent")
