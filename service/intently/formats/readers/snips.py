"""A Snips NLU dataset, in JSON or in YAML."""

import re
from collections.abc import Iterator
from typing import Any

from intently.formats.dataset import Skipped
from intently.formats.entries import Entries, ExampleEntry, IntentEntry
from intently.formats.errors import FileError, place, quoted
from intently.formats.input_file import InputFile
from intently.formats.languages import check_language
from intently.formats.parsing.json_values import as_object, items, objects, scalar
from intently.formats.parsing.yaml_values import YamlText, unfolded
from intently.formats.placeholders import fill_placeholders

# `[slot](text)` or `[slot:entity](text)`: the reverse of Rasa's order.
FILLED_SLOT = re.compile(r"\[[^\[\]]++\]\(([^()\[\]]*+)\)")
# With no text, a slot stands for any value of its entity.
EMPTY_SLOT = re.compile(r"\[([^\[\]:]++)(?::([^\[\]]*+))?\]")


def claims_json(file: InputFile) -> bool:
    return any(
        isinstance(intent, dict) and "utterances" in intent
        for intent in _intents(file.json.document).values()
    )


def claims_yaml(file: InputFile) -> bool:
    return any(one.get("type") in ("intent", "entity") and "nlu" not in one for one in file.yaml)


def read_json(file: InputFile) -> Entries:
    document = file.json.document
    check_language(file.name, document.get("language"), file.options.language)
    for name, intent in _intents(document).items():
        where = place(file.name, f"intent {quoted(name)}")
        yield IntentEntry(where, name)
        for at, utterance in objects(where, as_object(where, intent), "utterances"):
            parts = objects(at, utterance, "data")
            yield ExampleEntry(at, "".join(scalar(part_at, part, "text") for part_at, part in parts), name)


def read_yaml(file: InputFile) -> Entries:
    values = dict(_entity_values(file.yaml))
    for document in filter(None, file.yaml):
        where = _where(file, next(iter(document)))
        kind, name = document.get("type", "intent"), scalar(where, document, "name")
        if kind == "entity":
            yield Skipped(where, f"{quoted(name)} is an entity, not an intent")
            continue
        if kind != "intent":
            raise FileError(where, f"a Snips document's type is intent or entity, not {quoted(kind)}.")
        yield IntentEntry(where, name)
        slots = objects(where, document, "slots") if document.get("slots") else ()
        declared = {str(slot.get("name")): str(slot.get("entity")) for _, slot in slots}
        for _, text in items(where, document, "utterances") if document.get("utterances") else ():
            if not isinstance(text, str):
                problem = (
                    "an utterance must be one text. Put quotes around one that starts with '[' or holds ': '."
                )
                raise FileError(_where(file, text), problem)
            yield ExampleEntry(_where(file, text), _words(file, text, declared, values), name)


def _intents(document: dict[str, Any]) -> dict[str, Any]:
    intents = document.get("intents")
    if isinstance(intents, dict):
        return intents
    # Snips's own benchmark keeps the utterances directly under each intent's name.
    firsts = [value[0] if isinstance(value, list) and value else None for value in document.values()]
    if "domains" not in document and all(isinstance(one, dict) and one.keys() == {"data"} for one in firsts):
        return {name: {"utterances": utterances} for name, utterances in document.items()}
    return {}


def _words(file: InputFile, utterance: str, declared: dict[str, str], values: dict[str, str]) -> str:
    text = FILLED_SLOT.sub(r"\1", unfolded(file.name, utterance))
    entities = {slot: entity or declared.get(slot, slot) for slot, entity in EMPTY_SLOT.findall(text)}
    slot_values = {slot: values.get(entity, "") for slot, entity in entities.items()}
    return fill_placeholders(text, EMPTY_SLOT, slot_values, file.limits)


def _entity_values(documents: list[dict[str, Any]]) -> Iterator[tuple[str, str]]:
    """Each entity's first value, which may be a list of synonyms."""
    for document in documents:
        value = document.get("values")
        while isinstance(value, list) and value:
            value = value[0]
        if document.get("type") == "entity" and isinstance(value, str):
            yield str(document.get("name")), value


def _where(file: InputFile, value: Any) -> str:
    while isinstance(value, dict | list) and value:
        value = next(iter(value))
    return place(file.name, f"line {value.line}" if isinstance(value, YamlText) else "utterances")
