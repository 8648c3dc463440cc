"""Botpress 12: intents, Q&A entries, or a whole bot with `intents/NAME.json` and `qna/ID.json`."""

import json
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from intently.formats.dataset import Skipped
from intently.formats.entries import Entries, ExampleEntry, IntentEntry
from intently.formats.errors import place
from intently.formats.input_file import InputFile
from intently.formats.languages import choose_languages, other_language
from intently.formats.parsing.archive import ZipArchive
from intently.formats.parsing.json_values import as_object, example_texts, items, scalar
from intently.formats.readers import semantic_router
from intently.formats.readers.rasa_yaml import without_entities

NONE_INTENT = "none"
# Botpress copies each Q&A entry into an intent with this prefix.
COPY_PREFIX = "__qna__"
ANY_LANGUAGE = "utterances"  # the key of the one list that an older bot has


@dataclass(frozen=True)
class _Intent:
    where: str
    name: str
    texts: dict[str, Any]  # lists, by language
    is_question: bool
    is_enabled: bool


def claims(file: InputFile) -> bool:
    if file.options.names_columns or "luis_schema_version" in file.json.document:
        return False
    if file.options.format != "botpress" and semantic_router.claims_json(file):
        return False
    return isinstance(file.json.document.get("qnas"), list) or _is_entry(file.json.first_row)


def claims_bot(file: InputFile) -> bool:
    # In a Dialogflow agent, parsing every intent here would double the work.
    paths = (path for path in _entry_files(file.archive) if _mentions_texts(file.archive.read(path)))
    first = next(paths, None)
    return first is not None and _is_entry(file.archive.json(first))


def read(file: InputFile) -> Entries:
    document = file.json.document
    entries = items(file.name, document, "qnas") if "qnas" in document else file.json.rows
    yield from _read_intents(file, [_intent(where, as_object(where, one)) for where, one in entries], None)


def read_bot(file: InputFile) -> Entries:
    archive = file.archive
    intents = []
    for path in (paths := _entry_files(archive)):
        entry = archive.json(path)
        if _is_entry(entry):
            intents.append(_intent(str(path), entry))
        else:
            yield Skipped(str(path), "it holds no utterances or questions")
    settings = paths[0].parent.parent / "bot.config.json"
    own = archive.json_object(settings).get("defaultLanguage") if settings in archive else None
    yield from _read_intents(file, intents, own if isinstance(own, str) else None)


def _read_intents(file: InputFile, intents: list[_Intent], own_language: str | None) -> Entries:
    present = {language for intent in intents for language, texts in intent.texts.items() if texts}
    chosen = choose_languages(present - {ANY_LANGUAGE}, file.options.language or own_language)
    copies = {(COPY_PREFIX + intent.name).lower() for intent in intents if intent.is_question}
    for intent in intents:
        if intent.name.lower() in copies:
            yield Skipped(intent.where, "it is a copy of a Q&A entry")
        elif not intent.is_enabled:
            yield Skipped(intent.where, "the Q&A entry is switched off")
        else:
            yield from _examples(file, intent, chosen | {ANY_LANGUAGE})


def _examples(file: InputFile, intent: _Intent, languages: set[str]) -> Entries:
    label = None if intent.name == NONE_INTENT else intent.name
    if label is not None:
        yield IntentEntry(intent.where, label)
    for language in filter(intent.texts.get, intent.texts):
        if language not in languages:
            yield Skipped(place(intent.where, ascii(language[:20])), other_language(language))
            continue
        for at, text in example_texts(intent.where, intent.texts, language):
            yield ExampleEntry(at, text if intent.is_question else without_entities(text, file.limits), label)


def _intent(where: str, entry: dict[str, Any]) -> _Intent:
    is_question = "utterances" not in entry and "data" in entry
    data = as_object(where, entry["data"]) if is_question else entry
    texts = data.get("questions" if is_question else "utterances")
    return _Intent(
        where,
        scalar(where, entry, "id" if is_question else "name"),
        texts if isinstance(texts, dict) else {ANY_LANGUAGE: texts},
        is_question,
        data.get("enabled") is not False,
    )


def _is_entry(entry: Any) -> bool:
    if not isinstance(entry, dict):
        return False
    data, texts = entry.get("data"), entry.get("utterances")
    if isinstance(data, dict) and "questions" in data:
        return "id" in entry
    is_older = isinstance(texts, list) and all(isinstance(text, str) for text in texts[:10])
    return (
        "name" in entry and not entry.keys() & {"intent", "label"} and (isinstance(texts, dict) or is_older)
    )


def _mentions_texts(data: bytes) -> bool:
    text = data.decode(json.detect_encoding(data), "replace")
    return '"utterances"' in text or '"questions"' in text


def _entry_files(archive: ZipArchive) -> list[PurePosixPath]:
    return [
        path for path in archive.paths if path.parent.name in ("intents", "qna") and path.suffix == ".json"
    ]
