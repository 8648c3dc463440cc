"""An Amazon Lex V2 bot or locale: `LOCALE/Intents/NAME/Intent.json`, with slots and slot types beside."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from intently.formats.dataset import Skipped
from intently.formats.entries import (
    Entries,
    ExampleEntry,
    IntentEntry,
)
from intently.formats.input_file import InputFile
from intently.formats.languages import choose_languages, other_language
from intently.formats.options import ReadLimits
from intently.formats.parsing.archive import ZipArchive
from intently.formats.parsing.json_values import as_object, objects, scalar
from intently.formats.placeholders import fill_placeholders
from intently.formats.readers import dialogflow_cx

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


def claims(file: InputFile) -> bool:
    # A Dialogflow CX intent may be called `intent`, and then has a file of the same path.
    return any(_files(file.archive, "intent")) and not dialogflow_cx.claims(file)


def read(file: InputFile) -> Entries:
    archive = file.archive
    intents = list(_files(archive, "intent"))
    chosen = choose_languages({locale.name for locale, _ in intents}, file.options.language)
    for locale in sorted({locale for locale, _ in intents if locale.name not in chosen}):
        yield Skipped(str(locale), other_language(locale.name))
    values = _slot_values(archive)
    for locale, path in intents:
        if locale.name in chosen:
            yield from _read_intent(str(path), archive.json_object(path), values[path.parent], file.limits)


def _read_intent(where: str, intent: dict[str, Any], values: dict[str, str], limits: ReadLimits) -> Entries:
    name = scalar(where, intent, "name")
    yield IntentEntry(where, name, intent.get("description"))
    for at, sample in objects(where, intent, "sampleUtterances"):
        yield ExampleEntry(
            at, fill_placeholders(scalar(at, sample, "utterance"), PLACEHOLDER, values, limits), name
        )


def _slot_values(archive: ZipArchive) -> dict[PurePosixPath, dict[str, str]]:
    """For each intent's folder, the first value of each slot's type. Built-in types list none."""
    first_values: dict[tuple[PurePosixPath, str], str] = {}
    for locale, path in _files(archive, "slottype"):
        slot_type = archive.json_object(path)
        for at, entry in objects(str(path), slot_type, "slotTypeValues"):
            value = scalar(at, as_object(at, entry.get("sampleValue")), "value")
            first_values[locale, scalar(str(path), slot_type, "name")] = value
            break
    values: dict[PurePosixPath, dict[str, str]] = defaultdict(dict)
    for intent, path in _files(archive, "slot"):
        slot = archive.json_object(path)
        value = first_values.get((intent.parent.parent, str(slot.get("slotTypeName"))), "")
        values[intent][str(slot.get("name", path.parent.name))] = value
    return values


def _files(archive: ZipArchive, kind: str) -> Iterator[tuple[PurePosixPath, PurePosixPath]]:
    """Each `OWNER/Kinds/NAME/Kind.json`, after its owner's folder."""
    for path in archive.paths:
        if path.name.lower() == f"{kind}.json" and path.parent.parent.name.lower() == f"{kind}s":
            yield path.parent.parent.parent, path
