"""A Dialogflow ES agent: `intents/NAME.json`, with its phrases in `intents/NAME_usersays_LANGUAGE.json`."""

import re
from collections import defaultdict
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
from intently.formats.parsing.archive import ZipArchive
from intently.formats.parsing.json_values import objects, scalar

PHRASES_FILE = re.compile(r"(.*)_usersays_([A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{2,8})*)", re.DOTALL)
# In an old template phrase, `@sys.date:day` stands for any date.
PLACEHOLDER = re.compile(r"@(?:sys\.)?([\w-]+)(?::([\w-]+))?")
SWITCHED_OFF = "the intent is switched off: its priority is Ignore"


def claims(file: InputFile) -> bool:
    archive = file.archive
    return any(
        PHRASES_FILE.fullmatch(path.stem) or _agent_file(path) in archive for path in _intent_files(archive)
    )


def claims_intent(file: InputFile) -> bool:
    return "userSays" in file.json.document


def read(file: InputFile) -> Entries:
    archive = file.archive
    files = _intent_files(archive)
    phrase_files: dict[PurePosixPath, dict[str, PurePosixPath]] = defaultdict(dict)
    intent_files = []
    for path in files:
        if match := PHRASES_FILE.fullmatch(path.stem):
            phrase_files[path.with_name(match[1] + path.suffix)][match[2]] = path
        else:
            intent_files.append(path)
    languages = {language for by_language in phrase_files.values() for language in by_language}
    own = _agent_language(archive, _agent_file(files[0]))
    chosen = choose_languages(languages | ({own} if own else set()), file.options.language or own)
    for path in intent_files:
        intent = archive.json_object(path)
        if is_switched_off(intent):
            phrase_files.pop(path, None)
            yield Skipped(str(path), SWITCHED_OFF)
            continue
        label = _label(str(path), intent)
        if label is not None:
            yield IntentEntry(str(path), label)
        if own is None or own in chosen:
            yield from _phrases(str(path), intent, "userSays", label)
        elif intent.get("userSays"):
            yield Skipped(str(path), other_language(own))
        for language, phrases in phrase_files.pop(path, {}).items():
            if language in chosen:
                yield from _phrases(str(phrases), {"phrases": archive.json(phrases)}, "phrases", label)
            else:
                yield Skipped(str(phrases), other_language(language))
    for missing, by_language in phrase_files.items():
        for phrases in by_language.values():
            yield Skipped(str(phrases), f"its intent's file, {missing.name}, is missing")


def read_intent(file: InputFile) -> Entries:
    """One intent, as Dialogflow's console downloads it."""
    if is_switched_off(file.json.document):
        yield Skipped(file.name or "priority", SWITCHED_OFF)
        return
    label = _label(file.name, file.json.document)
    if label is not None:
        yield IntentEntry(file.name, label)
    yield from _phrases(file.name, file.json.document, "userSays", label)


def is_switched_off(intent: dict[str, Any]) -> bool:
    priority = intent.get("priority")
    return isinstance(priority, int | float) and priority < 0


def _intent_files(archive: ZipArchive) -> list[PurePosixPath]:
    return [
        path for path in archive.paths if path.parent.name.lower() == "intents" and path.suffix == ".json"
    ]


def _agent_file(intent_file: PurePosixPath) -> PurePosixPath:
    return intent_file.parent.parent / "agent.json"


def _agent_language(archive: ZipArchive, path: PurePosixPath) -> str | None:
    language = archive.json_object(path).get("language") if path in archive else None
    return language if isinstance(language, str) and language else None


def _label(where: str, intent: dict[str, Any]) -> str | None:
    """The label of its phrases. The file's name will not do, as `?` and `/` are replaced in it."""
    return None if intent.get("fallbackIntent") is True else scalar(where, intent, "name")


def _phrases(where: str, parent: dict[str, Any], key: str, label: str | None) -> Entries:
    for at, phrase in objects(where, parent, key):
        parts = objects(at, phrase, "data")
        text = "".join(scalar(part_at, part, "text") for part_at, part in parts if "text" in part)
        if phrase.get("isTemplate") is True:
            text = PLACEHOLDER.sub(lambda match: match[2] or match[1], text)
        yield ExampleEntry(at, text, label)
