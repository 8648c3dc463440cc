"""The tools of a language model, as OpenAI's API and MCP list them. Each is a class with a description."""

import re
from collections.abc import Iterator
from typing import Any

from intently.formats.dataset import Skipped
from intently.formats.entries import ClassEntry, Entries
from intently.formats.errors import quoted
from intently.formats.input_file import InputFile
from intently.formats.parsing.json_values import as_object, items, scalar

LIST_KEYS = ("tools", "functions")
SCHEMA_KEYS = {"parameters", "inputSchema", "input_schema"}
ROW_KEYS = {"text", "examples", "utterances", "userSays", "displayName", "label", "intent"}
FUNCTION_TYPE = re.compile(r'"type"\s*:\s*"function"')


def claims(file: InputFile) -> bool:
    first = file.json.first_row
    if file.options.names_columns or not isinstance(first, dict) or first.keys() & ROW_KEYS:
        return False
    if _list_key(_result(file.json.document)):
        return True
    # The list may start with a built-in tool, which has only a type.
    is_function = "type" in first and bool(FUNCTION_TYPE.search(file.text))
    has_schema = "name" in first and bool(first.keys() & SCHEMA_KEYS)
    return (is_function or has_schema) and not file.json.document.keys() & {"intents", "workspace"}


def read(file: InputFile) -> Entries:
    names = set()
    for where, value in _entries(file):
        entry = as_object(where, value)
        kind = str(entry.get("type", "function"))
        # Chat Completions wraps a tool in an object that is named after its type.
        if isinstance(entry.get(kind), dict):
            entry = {key: value for key, value in entry.items() if key != kind} | entry[kind]
        if "name" not in entry and kind != "function":
            yield Skipped(where, f"the built-in tool {quoted(kind)} has no name or description")
            continue
        name = scalar(where, entry, "name")
        if name in names:
            yield Skipped(where, f"an earlier tool is called {quoted(name)} too")
            continue
        names.add(name)
        rest = {key: value for key, value in entry.items() if key not in ("name", "description")}
        yield ClassEntry(where, name, {"description": entry.get("description"), "metadata": rest or None})


def _entries(file: InputFile) -> Iterator[tuple[str, Any]]:
    result = _result(file.json.document)
    if key := _list_key(result):
        return items(file.name, result, key)
    return file.json.rows


def _result(document: dict[str, Any]) -> dict[str, Any]:
    """MCP's answer to `tools/list` wraps the list."""
    result = document.get("result")
    return result if isinstance(result, dict) else document


def _list_key(document: dict[str, Any]) -> str | None:
    for key in LIST_KEYS:
        tools = document.get(key)
        if isinstance(tools, list) and any(isinstance(tool, dict) for tool in tools[:10]):
            return key
    return None
