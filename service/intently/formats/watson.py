"""IBM Watson Assistant's workspace or skill."""

from typing import Any

from intently.formats.collector import Collector
from intently.formats.json_values import example_texts, objects, scalar


def is_watson(document: dict[str, Any]) -> bool:
    workspace = _workspace(document)
    intents = workspace.get("intents")
    return "counterexamples" in workspace or (
        isinstance(intents, list)
        and any(isinstance(item, dict) and {"intent", "examples"} <= item.keys() for item in intents)
    )


def read_watson(name: str, document: dict[str, Any], out: Collector) -> None:
    workspace = _workspace(document)
    for where, intent in objects(name, workspace, "intents"):
        label = scalar(where, intent, "intent")
        out.add_intent(where, label, intent.get("description"))
        for at, text in example_texts(where, intent, "examples"):
            out.add(at, text, label)
    for where, text in example_texts(name, workspace, "counterexamples"):
        out.add(where, text, None)


def _workspace(document: dict[str, Any]) -> dict[str, Any]:
    """A skill from the v2 API wraps the workspace."""
    inner = document.get("workspace")
    return inner if isinstance(inner, dict) else document
