"""A Dialogflow ES agent: `intents/NAME.json`, with its phrases in `intents/NAME_usersays_LANGUAGE.json`."""

import re
from collections import defaultdict
from pathlib import PurePosixPath
from typing import Any

from intently.formats.archive import Archive
from intently.formats.collector import Collector
from intently.formats.json_values import as_object, objects, scalar
from intently.formats.languages import choose_languages, other_language

PHRASES_FILE = re.compile(r"(.*)_usersays_([A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{2,8})*)", re.DOTALL)
# In an old template phrase, `@sys.date:day` stands for any date.
PLACEHOLDER = re.compile(r"@(?:sys\.)?([\w-]+)(?::([\w-]+))?")


def is_dialogflow(archive: Archive) -> bool:
    return any(
        PHRASES_FILE.fullmatch(path.stem) or _agent_file(path) in archive for path in _intent_files(archive)
    )


def is_dialogflow_intent(document: dict[str, Any]) -> bool:
    return "userSays" in document


def read_dialogflow(archive: Archive, out: Collector) -> None:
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
    chosen = choose_languages(languages | ({own} if own else set()), out.options.language or own)
    for path in intent_files:
        intent = as_object(str(path), archive.json(path))
        label = _add_intent(str(path), intent, out)
        if own is None or own in chosen:
            _add_phrases(str(path), intent, "userSays", label, out)
        elif intent.get("userSays"):
            out.skip(str(path), other_language(own))
        for language, file in phrase_files.pop(path, {}).items():
            if language in chosen:
                _add_phrases(str(file), {"phrases": archive.json(file)}, "phrases", label, out)
            else:
                out.skip(str(file), other_language(language))
    for missing, by_language in phrase_files.items():
        for file in by_language.values():
            out.skip(str(file), f"its intent's file, {missing.name}, is missing")


def read_dialogflow_intent(name: str, intent: dict[str, Any], out: Collector) -> None:
    """One intent, as Dialogflow's console downloads it."""
    _add_phrases(name, intent, "userSays", _add_intent(name, intent, out), out)


def _intent_files(archive: Archive) -> list[PurePosixPath]:
    return [
        path for path in archive.paths if path.parent.name.lower() == "intents" and path.suffix == ".json"
    ]


def _agent_file(intent_file: PurePosixPath) -> PurePosixPath:
    return intent_file.parent.parent / "agent.json"


def _agent_language(archive: Archive, path: PurePosixPath) -> str | None:
    language = as_object(str(path), archive.json(path)).get("language") if path in archive else None
    return language if isinstance(language, str) and language else None


def _add_intent(where: str, intent: dict[str, Any], out: Collector) -> str | None:
    """The label of its phrases. The file's name will not do, as `?` and `/` are replaced in it."""
    if intent.get("fallbackIntent") is True:
        return None
    name = scalar(where, intent, "name")
    out.add_intent(where, name)
    return name


def _add_phrases(where: str, parent: dict[str, Any], key: str, label: str | None, out: Collector) -> None:
    for at, phrase in objects(where, parent, key):
        parts = objects(at, phrase, "data")
        text = "".join(scalar(part_at, part, "text") for part_at, part in parts if "text" in part)
        if phrase.get("isTemplate") is True:
            text = PLACEHOLDER.sub(lambda match: match[2] or match[1], text)
        out.add(at, text, label)
