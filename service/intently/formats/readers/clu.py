"""Azure's conversational language understanding, LUIS's successor: a project, or its utterances alone."""

from collections.abc import Iterable
from typing import Any

from intently.formats.dataset import Skipped
from intently.formats.entries import (
    Entries,
    FormatEntry,
)
from intently.formats.errors import FileError, place, quoted
from intently.formats.input_file import InputFile
from intently.formats.languages import choose_languages
from intently.formats.options import ReadOptions
from intently.formats.parsing.json_values import as_object, objects, scalar
from intently.formats.readers.luis import read_intent, read_utterance


def claims(file: InputFile) -> bool:
    document = file.json.document
    assets, project = document.get("assets"), document.get("metadata")
    return (
        "projectFileVersion" in document
        or (isinstance(assets, dict) and bool(assets.keys() & {"utterances", "intents", "projectKind"}))
        or ("assets" in document and isinstance(project, dict) and "projectKind" in project)
    )


def claims_utterances(file: InputFile) -> bool:
    options, row = file.options, file.json.first_row
    if options.asks_for_json_rows:
        return False
    is_utterance = isinstance(row, dict) and {"text", "intent"} <= row.keys() and "label" not in row
    return is_utterance and bool(options.format or not file.json.is_lines)


def read(file: InputFile) -> Entries:
    name, document = file.name, file.json.document
    assets = as_object(place(name, "assets"), document.get("assets"))
    if assets.get("utterances") is None:
        raise FileError(place(name, "assets"), "'utterances' is missing. Export the project again.")
    for where, intent in objects(name, assets, "intents"):
        yield from read_intent(where, scalar(where, intent, "category"), intent.get("description"))
    project = document.get("metadata")
    language = project.get("language") if isinstance(project, dict) else None
    yield from _utterances(objects(name, assets, "utterances"), file.options, language)


def read_utterances(file: InputFile) -> Entries:
    if file.options.format == "luis":
        yield FormatEntry("luis")
    yield from _utterances(file.json.rows, file.options, None)


def _utterances(rows: Iterable[tuple[str, Any]], options: ReadOptions, default: object) -> Entries:
    def language_of(utterance: dict[str, Any]) -> str:
        return str(utterance.get("language") or default or "")

    utterances: Iterable[tuple[str, dict[str, Any]]] = ((at, as_object(at, value)) for at, value in rows)
    chosen = None
    # One CLU model serves all of a project's languages, so all are read unless one is asked for.
    if options.language:
        utterances = list(utterances)
        languages = {language_of(utterance) for _, utterance in utterances} - {""}
        chosen = choose_languages(languages, options.language) | {""}
    for where, utterance in utterances:
        if str(utterance.get("dataset")).casefold() == "test":
            yield Skipped(where, "it belongs to the test set")
        elif chosen is not None and language_of(utterance) not in chosen:
            yield Skipped(where, f"its language is {quoted(language_of(utterance))}")
        else:
            yield from read_utterance(where, utterance)
