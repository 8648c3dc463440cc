"""The JSON training data of Rasa NLU and Rasa 1."""

from intently.formats.dataset import Skipped
from intently.formats.entries import (
    Entries,
    ExampleEntry,
)
from intently.formats.errors import place
from intently.formats.input_file import InputFile
from intently.formats.parsing.json_values import as_object, items, objects, scalar


def claims(file: InputFile) -> bool:
    return "rasa_nlu_data" in file.json.document


def read(file: InputFile) -> Entries:
    name, document = file.name, file.json.document
    data = as_object(place(name, "rasa_nlu_data"), document["rasa_nlu_data"])
    for section in ("common_examples", "intent_examples", "entity_examples"):
        for where, example in objects(name, data, section):
            if example.get("intent") in (None, ""):
                yield Skipped(where, "it has no intent")
            else:
                yield ExampleEntry(where, scalar(where, example, "text"), scalar(where, example, "intent"))
    for section in ("entity_synonyms", "regex_features", "lookup_tables"):
        for where, _ in items(name, data, section):
            yield Skipped(where, "it describes entities, not an intent")
