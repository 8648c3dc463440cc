"""A Dialogflow CX agent: `intents/NAME/NAME.json`, with `intents/NAME/trainingPhrases/LANGUAGE.json`."""

from collections import defaultdict
from pathlib import PurePosixPath
from typing import Any

from intently.formats.dataset import Skipped
from intently.formats.entries import Entries, ExampleEntry, IntentEntry
from intently.formats.input_file import InputFile
from intently.formats.languages import choose_languages, other_language
from intently.formats.parsing.archive import ZipArchive
from intently.formats.parsing.json_values import as_object, objects, scalar
from intently.formats.readers.dialogflow import SWITCHED_OFF, is_switched_off


def claims(file: InputFile) -> bool:
    return any(map(_is_phrases_file, file.archive.paths))


def claims_intents(file: InputFile) -> bool:
    first = file.json.first_row
    is_intent = isinstance(first, dict) and "displayName" in first
    return is_intent and '"trainingPhrases"' in file.text and not file.options.names_columns


def read(file: InputFile) -> Entries:
    archive = file.archive
    phrase_files: dict[PurePosixPath, list[PurePosixPath]] = defaultdict(list)
    for path in filter(_is_phrases_file, archive.paths):
        phrase_files[path.parent.parent].append(path)
    roots = {folder.parent for folder in phrase_files}
    own = _default_language(archive, min(roots).parent / "agent.json")
    languages = {path.stem for paths in phrase_files.values() for path in paths}
    chosen = choose_languages(languages | ({own} if own else set()), file.options.language or own)
    for path in archive.paths:
        if path.suffix != ".json" or not (path.parent in phrase_files or _is_intent_file(path, roots)):
            continue
        intent, phrases = archive.json_object(path), phrase_files.pop(path.parent, [])
        yield from _read_intent(str(path), intent)
        for one in phrases if not is_switched_off(intent) else ():
            if one.stem in chosen:
                yield from _phrases(str(one), archive.json_object(one), _label(str(path), intent))
            else:
                yield Skipped(str(one), other_language(one.stem))
    for folder, paths in phrase_files.items():
        for path in paths:
            yield Skipped(str(path), f"its intent's file, {folder.name}.json, is missing")


def read_intents(file: InputFile) -> Entries:
    """Intents that hold their phrases, as the API and the console's export of intents give them."""
    for where, value in file.json.rows:
        yield from _read_intent(where, as_object(where, value))


def _read_intent(where: str, intent: dict[str, Any]) -> Entries:
    if is_switched_off(intent):
        yield Skipped(where, SWITCHED_OFF)
        return
    label = _label(where, intent)
    if label is not None:
        yield IntentEntry(where, label, intent.get("description"))
    yield from _phrases(where, intent, label)


def _label(where: str, intent: dict[str, Any]) -> str | None:
    return None if intent.get("isFallback") is True else scalar(where, intent, "displayName")


def _phrases(where: str, parent: dict[str, Any], label: str | None) -> Entries:
    for at, phrase in objects(where, parent, "trainingPhrases"):
        parts = objects(at, phrase, "parts")
        yield ExampleEntry(
            at, "".join(scalar(at, part, "text") for _, part in parts if "text" in part), label
        )


def _is_phrases_file(path: PurePosixPath) -> bool:
    return path.parent.name == "trainingPhrases" and path.suffix == ".json"


def _is_intent_file(path: PurePosixPath, roots: set[PurePosixPath]) -> bool:
    return path.parent.parent in roots and path.stem == path.parent.name


def _default_language(archive: ZipArchive, path: PurePosixPath) -> str | None:
    language = archive.json_object(path).get("defaultLanguageCode") if path in archive else None
    return language if isinstance(language, str) and language else None
