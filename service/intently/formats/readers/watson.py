"""IBM Watson Assistant's workspace, dialog skill or actions skill."""

import re
from collections import Counter
from typing import Any

from intently.formats.entries import (
    Entries,
    ExampleEntry,
    IntentEntry,
)
from intently.formats.input_file import InputFile
from intently.formats.parsing.json_values import example_texts, objects, scalar

GENERATED_NAME = re.compile(r"action_\d+")


def claims(file: InputFile) -> bool:
    workspace = _workspace(file.json.document)
    intents = workspace.get("intents")
    return "counterexamples" in workspace or (
        isinstance(intents, list)
        and any(isinstance(item, dict) and {"intent", "examples"} <= item.keys() for item in intents)
    )


def read(file: InputFile) -> Entries:
    name, workspace = file.name, _workspace(file.json.document)
    titles = _action_titles(name, workspace)
    for where, intent in objects(name, workspace, "intents"):
        label = scalar(where, intent, "intent")
        label = titles.get(label, label)
        yield IntentEntry(where, label, intent.get("description"))
        for at, text in example_texts(where, intent, "examples"):
            yield ExampleEntry(at, text, label)
    for where, text in example_texts(name, workspace, "counterexamples"):
        yield ExampleEntry(where, text, None)


def _action_titles(name: str, workspace: dict[str, Any]) -> dict[str, str]:
    """By the generated name of each action's intent. Actions with one title are told apart by that name."""
    titles = {}
    for _, action in objects(name, workspace, "actions"):
        condition, title = action.get("condition"), action.get("title")
        intent = condition.get("intent") if isinstance(condition, dict) else None
        if (
            isinstance(intent, str)
            and GENERATED_NAME.match(intent)
            and isinstance(title, str)
            and title.strip()
        ):
            titles[intent] = title.strip()
    counts = Counter(titles.values())
    return {
        intent: title if counts[title] == 1 else f"{title} ({intent})" for intent, title in titles.items()
    }


def _workspace(document: dict[str, Any]) -> dict[str, Any]:
    """A skill from the v2 API wraps the workspace."""
    inner = document.get("workspace")
    return inner if isinstance(inner, dict) else document
