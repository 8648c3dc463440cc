"""An NLP.js corpus."""

import re
from collections.abc import Iterator
from typing import Any

from intently.formats.dataset import Skipped
from intently.formats.entries import Entries, ExampleEntry
from intently.formats.errors import place
from intently.formats.input_file import InputFile
from intently.formats.languages import check_language
from intently.formats.parsing.json_values import example_texts, objects, scalar
from intently.formats.placeholders import fill_placeholders
from intently.formats.readers.luis import NONE_INTENT, read_intent

PLACEHOLDER = re.compile(r"(?<![\w@])@(\w+)")


def claims(file: InputFile) -> bool:
    document = file.json.document
    if file.options.asks_for_json_rows:
        return False
    has_intents = any(
        isinstance(entry, dict) and "intent" in entry and ("utterances" in entry or "answers" in entry)
        for key in ("data", "domains")
        if isinstance(document.get(key), list)
        for entry in document[key][:10]
    )
    return has_intents or ("domains" in document and '"utterances"' in file.text and '"locale"' in file.text)


def read(file: InputFile) -> Entries:
    document = file.json.document
    check_language(file.name, document.get("locale"), file.options.language)
    for where, corpus in [(file.name, document), *objects(file.name, document, "domains")]:
        values = dict(_entity_values(corpus))
        for at, intent in objects(where, corpus, "data"):
            name = scalar(at, intent, "intent")
            yield from read_intent(at, name, None)
            for text_at, text in example_texts(at, intent, "utterances"):
                text = fill_placeholders(text, PLACEHOLDER, values, file.limits)
                yield ExampleEntry(text_at, text, None if name == NONE_INTENT else name)
            if intent.get("tests"):
                yield Skipped(place(at, "tests"), "they are test data")


def _entity_values(corpus: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """The first spelling of each entity's first option."""
    entities = corpus.get("entities")
    for name, entity in entities.items() if isinstance(entities, dict) else ():
        options = entity.get("options") if isinstance(entity, dict) else None
        if isinstance(options, dict) and options:
            option, spellings = next(iter(options.items()))
            yield name, str(spellings[0]) if isinstance(spellings, list) and spellings else option
