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
PATTERN_IS_A_RULE = "a pattern is a rule, not an example"


def claims(file: InputFile) -> bool:
    document = file.json.document
    utterances = document.get("utterances")
    if not isinstance(utterances, list) or document.keys() & {"intent", "label", "projectFileVersion"}:
        return "luis_schema_version" in document
    # An intent of an old Botpress has `utterances` too, but as plain texts.
    return "luis_schema_version" in document or any(isinstance(one, dict) for one in utterances[:10])


def read(file: InputFile) -> Entries:
    name, document = file.name, file.json.document
    for where, intent in objects(name, document, "intents"):
        yield from read_intent(where, scalar(where, intent, "name"), None)
    for where, utterance in objects(name, document, "utterances"):
        yield from read_utterance(where, utterance)
    for where, _ in items(name, document, "patterns"):
        yield Skipped(where, PATTERN_IS_A_RULE)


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
