"""An Alexa skill's interaction model."""

import re
from typing import Any

from intently.formats.entries import Entries, ExampleEntry, IntentEntry
from intently.formats.errors import place
from intently.formats.input_file import InputFile
from intently.formats.languages import check_language, language_in_name
from intently.formats.parsing.json_values import as_object, example_texts, objects, scalar
from intently.formats.placeholders import fill_placeholders

# `{city}`, and the older `{Oslo|city}`, which holds its own value.
PLACEHOLDER = re.compile(r"\{\s*+([^{}|]*[^{}|\s])\s*+(?:\|[^{}|]*+)?\}")
FALLBACK_INTENT = "AMAZON.FallbackIntent"


def claims(file: InputFile) -> bool:
    document, first = file.json.document, file.json.first_row
    if document.keys() & {"interactionModel", "languageModel"}:
        return True
    is_intent = isinstance(first, dict) and {"name", "samples"} <= first.keys()
    is_model = "intents" in document and (is_intent or "invocationName" in document)
    return is_model and not file.options.names_columns


def read(file: InputFile) -> Entries:
    check_language(file.name, language_in_name(file.name), file.options.language)
    name, model = file.name, file.json.document
    for key in ("interactionModel", "languageModel"):
        model = as_object(place(name, key), model.get(key, model))
    first_values = _first_values(name, model)
    for where, intent in objects(name, model, "intents"):
        label: str | None = scalar(where, intent, "name")
        if label == FALLBACK_INTENT and intent.get("samples"):
            label = None
        if label is not None:
            yield IntentEntry(where, label)
        slots = objects(where, intent, "slots")
        values = {str(slot.get("name")): first_values.get(str(slot.get("type")), "") for _, slot in slots}
        for at, text in example_texts(where, intent, "samples"):
            yield ExampleEntry(at, fill_placeholders(text, PLACEHOLDER, values, file.limits), label)


def _first_values(name: str, model: dict[str, Any]) -> dict[str, str]:
    """By slot type. Built-in types list none."""
    values = {}
    for where, slot_type in objects(name, model, "types"):
        for at, entry in objects(where, slot_type, "values"):
            values[scalar(where, slot_type, "name")] = scalar(at, as_object(at, entry.get("name")), "value")
            break
    return values
