"""Tells the JSON formats apart by their fields."""

from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any

from intently.formats import clu, dialogflow, full_json, json_rows, luis, rasa_json, watson
from intently.formats.collector import Collector
from intently.formats.errors import FileError, UnrelatedFileError, listed
from intently.formats.json_values import JsonStream, items

Document = dict[str, Any]

# Formats that are one object: the name, the test and the reader. The first that fits is used.
DOCUMENTS: list[tuple[str, Callable[[Document], bool], Callable[[str, Document, Collector], None]]] = [
    ("json", full_json.is_full_json, full_json.read_full_json),
    ("rasa_json", rasa_json.is_rasa_json, rasa_json.read_rasa_json),
    ("clu", clu.is_clu, clu.read_clu),
    ("luis", luis.is_luis, luis.read_luis),
    ("watson", watson.is_watson, watson.read_watson),
    ("dialogflow", dialogflow.is_dialogflow_intent, dialogflow.read_dialogflow_intent),
]
# Keys under which a list of rows is often kept, as in the body of `POST /evaluate`.
WRAPPERS = ("examples", "items", "data", "rows", "intents")


def read_json(name: str, text: str, out: Collector) -> None:
    stream = JsonStream(name, text, out)
    values = iter(stream)
    head = list(islice(values, 2))
    if not head:
        raise UnrelatedFileError(name, "the file holds no examples.")
    first = head[0][1]
    rows: Iterator[tuple[str, Any]] = chain(head, values)
    if isinstance(first, dict) and len(head) == 1 and not stream.is_list:
        for format, fits, read in DOCUMENTS:
            if fits(first):
                _found(name, format, out)
                read(name, first, out)
                return
        if "name" not in first and "intent" not in first and "label" not in first:
            for key in WRAPPERS:
                if isinstance(first.get(key), list) and first[key]:
                    _read_rows(name, "json", first[key][0], items(name, first, key), out)
                    return
    _read_rows(name, "json" if stream.is_list else "jsonl", first, rows, out)


def _read_rows(name: str, format: str, first: Any, rows: Iterator[tuple[str, Any]], out: Collector) -> None:
    options = out.options
    as_plain_rows = options.format in ("json", "jsonl") or options.text_column or options.label_column
    if clu.is_clu_utterance(first) and not as_plain_rows and (format == "json" or options.format):
        _found(name, "luis" if options.format == "luis" else "clu", out)
        clu.read_clu_utterances(rows, out)
    elif json_rows.is_row(first, options, strict=bool(name)):
        _found(name, format, out)
        json_rows.read_rows(rows, out)
    else:
        has = f"has the keys {listed(list(first))}" if isinstance(first, dict) else "is not an object"
        raise UnrelatedFileError(
            name,
            f"the JSON is in no known format: its first entry {has}. Write rows such as "
            '{"text": "hi", "label": "greet"}, or pass text_column and label_column.',
        )


def _found(name: str, format: str, out: Collector) -> None:
    # `json` is true of them all, so only the name of another tool can be wrong.
    asked = out.options.format
    if asked not in (None, "json", "jsonl", format) and (asked, format) != ("rasa", "rasa_json"):
        raise FileError(name, f"the option format is {asked}, but the content is {format}. Leave format out.")
    out.found(format)
