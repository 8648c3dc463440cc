"""The one export that holds everything. Every later release must read every earlier version."""

from typing import Any

from intently.formats.dataset import Skipped
from intently.formats.entries import (
    Entries,
    ExampleEntry,
    SettingsEntry,
)
from intently.formats.errors import FileError, place, quoted, validated
from intently.formats.input_file import InputFile
from intently.formats.parsing.json_values import as_object, example_texts, objects
from intently.formats.readers.json_rows import read_class
from intently.schemas.projects import ProjectPatch

FORMAT_VERSION = 1


def claims(file: InputFile) -> bool:
    document = file.json.document
    return "format_version" in document or isinstance(document.get("classes"), list)


def read(file: InputFile) -> Entries:
    name, document = file.name, file.json.document
    version = document.get("format_version", FORMAT_VERSION)
    if type(version) is not int or version < 1:
        raise FileError(name, f"'format_version' must be a whole number from 1, not {quoted(version)}.")
    if version > FORMAT_VERSION:
        raise FileError(
            name,
            f"the export has format_version {version}, from a newer Intently; this one reads up to "
            f"{FORMAT_VERSION}. Upgrade Intently, or export the project as jsonl.",
            code="newer_export",
        )
    if "classes" not in document:
        raise FileError(name, "'classes' is missing. Export the project again.")
    if "format_version" in document:
        yield from _read_settings(
            place(name, "settings"), document.get("settings") or {}, document.get("model")
        )
    for where, body in objects(name, document, "classes"):
        yield from read_class(where, body)
    for where, text in example_texts(name, document, "out_of_scope"):
        yield ExampleEntry(where, text, None)


def _read_settings(where: str, settings: Any, model: object) -> Entries:
    known = {}
    for key, value in as_object(where, settings).items():
        if key in ProjectPatch.model_fields:
            known[key] = value
        else:
            yield Skipped(where, f"the setting {quoted(key)} is unknown")
    checked = validated(where, ProjectPatch, known).model_dump(exclude_unset=True)
    yield SettingsEntry(checked, model if isinstance(model, str) else None)
