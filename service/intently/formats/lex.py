"""An Amazon Lex V2 bot or locale: `LOCALE/Intents/NAME/Intent.json`, with slots and slot types beside."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from intently.formats.archive import Archive
from intently.formats.collector import Collector
from intently.formats.json_values import as_object, objects, scalar
from intently.formats.languages import choose_languages, other_language

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
# Lex's own limit.
MAX_VALUE_CHARACTERS = 140


def is_lex(archive: Archive) -> bool:
    return any(_files(archive, "intent"))


def read_lex(archive: Archive, out: Collector) -> None:
    intents = list(_files(archive, "intent"))
    chosen = choose_languages({locale.name for locale, _ in intents}, out.options.language)
    for locale in sorted({locale for locale, _ in intents if locale.name not in chosen}):
        out.skip(str(locale), other_language(locale.name))
    values = _slot_values(archive)
    for locale, path in intents:
        if locale.name in chosen:
            _read_intent(str(path), _object(archive, path), values[path.parent], out)


def _read_intent(where: str, intent: dict[str, Any], values: dict[str, str], out: Collector) -> None:
    name = scalar(where, intent, "name")
    out.add_intent(where, name, intent.get("description"))
    for at, sample in objects(where, intent, "sampleUtterances"):
        text = scalar(at, sample, "utterance")
        if len(text) <= out.limits.text_characters:
            text = PLACEHOLDER.sub(lambda match: values.get(match[1]) or match[1], text)
        out.add(at, text, name)


def _slot_values(archive: Archive) -> dict[PurePosixPath, dict[str, str]]:
    """For each intent's folder, the first value of each slot's type. Built-in types list none."""
    first_values: dict[tuple[PurePosixPath, str], str] = {}
    for locale, path in _files(archive, "slottype"):
        slot_type = _object(archive, path)
        for at, entry in objects(str(path), slot_type, "slotTypeValues"):
            value = scalar(at, as_object(at, entry.get("sampleValue")), "value")
            first_values[locale, scalar(str(path), slot_type, "name")] = value[:MAX_VALUE_CHARACTERS]
            break
    values: dict[PurePosixPath, dict[str, str]] = defaultdict(dict)
    for intent, path in _files(archive, "slot"):
        slot = _object(archive, path)
        value = first_values.get((intent.parent.parent, str(slot.get("slotTypeName"))), "")
        values[intent][str(slot.get("name", path.parent.name))] = value
    return values


def _files(archive: Archive, kind: str) -> Iterator[tuple[PurePosixPath, PurePosixPath]]:
    """Each `OWNER/Kinds/NAME/Kind.json`, after its owner's folder."""
    for path in archive.paths:
        if path.name.lower() == f"{kind}.json" and path.parent.parent.name.lower() == f"{kind}s":
            yield path.parent.parent.parent, path


def _object(archive: Archive, path: PurePosixPath) -> dict[str, Any]:
    return as_object(str(path), archive.json(path))
