"""The one export that holds everything. Every later release must read every earlier version."""

import json
from dataclasses import asdict
from typing import Any

from intently.formats.collector import Collector
from intently.formats.dataset import Dataset
from intently.formats.errors import FileError, place, quoted, validated
from intently.formats.json_rows import read_class
from intently.formats.json_values import as_object, example_texts, objects
from intently.schemas.projects import ProjectPatch

FORMAT_VERSION = 1


def is_full_json(document: dict[str, Any]) -> bool:
    return "format_version" in document or isinstance(document.get("classes"), list)


def read_full_json(name: str, document: dict[str, Any], out: Collector) -> None:
    version = document.get("format_version", FORMAT_VERSION)
    if type(version) is not int or version < 1:
        raise FileError(name, f"'format_version' must be a whole number from 1, not {quoted(version)}.")
    if version > FORMAT_VERSION:
        raise FileError(
            name,
            f"the export has format_version {version}, from a newer Intently; this one reads up to "
            f"{FORMAT_VERSION}. Upgrade Intently, or export the project as jsonl.",
        )
    if "classes" not in document:
        raise FileError(name, "'classes' is missing. Export the project again.")
    if "format_version" in document:
        _read_settings(place(name, "settings"), document.get("settings") or {}, out)
    for where, body in objects(name, document, "classes"):
        read_class(where, body, out)
    for where, text in example_texts(name, document, "out_of_scope"):
        out.add(where, text, None)


def _read_settings(where: str, settings: Any, out: Collector) -> None:
    known = {}
    for key, value in as_object(where, settings).items():
        if key in ProjectPatch.model_fields:
            known[key] = value
        else:
            out.skip(where, f"the setting {quoted(key)} is unknown")
    out.settings = validated(where, ProjectPatch, known).model_dump(exclude_unset=True)


def write_full_json(dataset: Dataset) -> str:
    document = {
        "format_version": FORMAT_VERSION,
        "settings": dataset.settings or {},
        "classes": [asdict(entry) for entry in dataset.classes],
        "out_of_scope": dataset.out_of_scope,
    }
    return json.dumps(document, ensure_ascii=False, indent=2) + "\n"
