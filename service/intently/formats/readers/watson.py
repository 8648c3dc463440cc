"""IBM Watson Assistant's workspace or skill."""

from typing import Any

from intently.formats.entries import (
    Entries,
    ExampleEntry,
    IntentEntry,
)
from intently.formats.input_file import InputFile
from intently.formats.parsing.json_values import example_texts, objects, scalar


def claims(file: InputFile) -> bool:
    workspace = _workspace(file.json.document)
    intents = workspace.get("intents")
    return "counterexamples" in workspace or (
        isinstance(intents, list)
        and any(isinstance(item, dict) and {"intent", "examples"} <= item.keys() for item in intents)
    )


def read(file: InputFile) -> Entries:
    name, workspace = file.name, _workspace(file.json.document)
    for where, intent in objects(name, workspace, "intents"):
        label = scalar(where, intent, "intent")
        yield IntentEntry(where, label, intent.get("description"))
        for at, text in example_texts(where, intent, "examples"):
            yield ExampleEntry(at, text, label)
    for where, text in example_texts(name, workspace, "counterexamples"):
        yield ExampleEntry(where, text, None)


def _workspace(document: dict[str, Any]) -> dict[str, Any]:
    """A skill from the v2 API wraps the workspace."""
    inner = document.get("workspace")
    return inner if isinstance(inner, dict) else document
