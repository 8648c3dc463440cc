"""The JSON training data of Rasa NLU and Rasa 1."""

from typing import Any

from intently.formats.collector import Collector
from intently.formats.errors import place
from intently.formats.json_values import as_object, items, objects, scalar


def is_rasa_json(document: dict[str, Any]) -> bool:
    return "rasa_nlu_data" in document


def read_rasa_json(name: str, document: dict[str, Any], out: Collector) -> None:
    data = as_object(place(name, "rasa_nlu_data"), document["rasa_nlu_data"])
    for section in ("common_examples", "intent_examples", "entity_examples"):
        for where, example in objects(name, data, section):
            if example.get("intent") in (None, ""):
                out.skip(where, "it has no intent")
            else:
                out.add(where, scalar(where, example, "text"), scalar(where, example, "intent"))
    for section in ("entity_synonyms", "regex_features", "lookup_tables"):
        for where, _ in items(name, data, section):
            out.skip(where, "it describes entities, not an intent")
