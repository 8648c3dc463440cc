"""semantic-router's routes, in JSON or YAML: one alone, a list, or under `routes`."""

import json
from collections.abc import Iterable
from typing import Any

from intently.formats.entries import ClassEntry, Entries, ExampleEntry, IntentEntry, WarningEntry
from intently.formats.input_file import InputFile
from intently.formats.parsing.json_values import as_object, example_texts, items, scalar
from intently.formats.parsing.yaml_values import unfolded

# Botpress and Snips have a name with a list of utterances too.
FOREIGN_KEYS = {"contexts", "slots", "filename", "entities", "type", "intent", "label", "luis_schema_version"}
YAML_NULLS = ("", "~", "null")
THRESHOLDS = "The routes' score_threshold was not imported: it is a cosine, and Intently's is a probability."


def claims_json(file: InputFile) -> bool:
    return not file.options.names_columns and _holds_routes(file.json.first_row)


def claims_yaml(file: InputFile) -> bool:
    return any(map(_holds_routes, file.yaml_documents)) and not any("type" in doc for doc in file.yaml)


def read_json(file: InputFile) -> Entries:
    document = file.json.document
    return _read_routes(items(file.name, document, "routes") if "routes" in document else file.json.rows)


def read_yaml(file: InputFile) -> Entries:
    for document in filter(None, file.yaml_documents):
        routes = document.get("routes", [document]) if isinstance(document, dict) else document
        for where, value in items(file.name, {"routes": routes}, "routes"):
            route = {key: field for key, field in as_object(where, value).items() if field not in YAML_NULLS}
            for _, text in example_texts(where, route, "utterances"):
                unfolded(file.name, text)
            yield from _read_routes([(where, json.loads(json.dumps(route)))])  # as plain strings


def _read_routes(routes: Iterable[tuple[str, Any]]) -> Entries:
    for where, value in routes:
        route = as_object(where, value)
        name = scalar(where, route, "name")
        fields = {key: route[key] for key in ("description", "metadata") if route.get(key)}
        yield ClassEntry(where, name, fields) if fields else IntentEntry(where, name)
        for at, text in example_texts(where, route, "utterances"):
            yield ExampleEntry(at, text, name)
        if route.get("score_threshold") is not None:
            yield WarningEntry(THRESHOLDS)


def _holds_routes(value: Any) -> bool:
    routes = value.get("routes", [value]) if isinstance(value, dict) else value
    first = routes[0] if isinstance(routes, list) and routes else None
    if not isinstance(first, dict) or "name" not in first or first.keys() & FOREIGN_KEYS:
        return False
    texts = first.get("utterances")
    return isinstance(texts, list) and all(isinstance(text, str) for text in texts[:10])
