"""A language model's tools, as OpenAI, Anthropic and MCP list them. Each is a class with a description."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from intently.formats.dataset import Skipped
from intently.formats.entries import ClassEntry, Entries
from intently.formats.errors import quoted
from intently.formats.input_file import InputFile
from intently.formats.parsing.json_values import as_object, items, scalar

LIST_KEYS = ("tools", "functions")
SCHEMA_KEYS = {"parameters", "inputSchema", "input_schema"}
ROW_KEYS = {"text", "examples", "utterances", "userSays", "displayName", "label", "intent"}
TOOL_SIGN = re.compile(r'"type"\s*+:\s*+"(?:function|namespace)"|"input_schema"\s*+:')


def claims(file: InputFile) -> bool:
    first = file.json.first_row
    if file.options.names_columns or not isinstance(first, dict):
        return False
    if _list_key(_result(file.json.document)):
        # A request's `text` is an option, and a row's is a text.
        return not any(isinstance(first.get(key), str | list) for key in ROW_KEYS)
    # The list may start with a built-in tool, which has a type and no schema.
    is_tool = ("name" in first and first.keys() & SCHEMA_KEYS) or (
        "type" in first and TOOL_SIGN.search(file.text)
    )
    is_other = first.keys() & ROW_KEYS or file.json.document.keys() & {"intents", "workspace"}
    return file.options.format == "tools" or (bool(is_tool) and not is_other)


def read(file: InputFile) -> Entries:
    names = set()
    for where, entry in _tools(_entries(file), {}):
        kind = str(entry.get("type", "function"))
        if "name" not in entry and kind != "function":
            yield Skipped(where, f"the built-in tool {quoted(kind)} has no name or description")
            continue
        name = scalar(where, entry, "name")
        if name in names and "namespace" in entry:
            name = f"{entry['namespace']}.{name}"
        if name in names:
            yield Skipped(where, f"an earlier tool is called {quoted(name)} too")
            continue
        names.add(name)
        rest = {key: value for key, value in entry.items() if key not in ("name", "description")}
        yield ClassEntry(where, name, {"description": _description(entry), "metadata": rest or None})


def _tools(
    entries: Iterable[tuple[str, Any]], shared: dict[str, str]
) -> Iterator[tuple[str, dict[str, Any]]]:
    for where, value in entries:
        entry = as_object(where, value)
        kind = str(entry.get("type", "function"))
        # Chat Completions wraps a tool in an object that is named after its type.
        if isinstance(entry.get(kind), dict):
            entry = {key: value for key, value in entry.items() if key != kind} | entry[kind]
        if kind == "namespace" and not shared:
            yield from _tools(items(where, entry, "tools"), {"namespace": scalar(where, entry, "name")})
        else:
            yield where, entry | shared


def _description(tool: dict[str, Any]) -> Any:
    """An MCP tool may have only a title."""
    annotations = tool.get("annotations")
    title = tool.get("title") or (annotations.get("title") if isinstance(annotations, dict) else None)
    return tool.get("description") or title or None


def _entries(file: InputFile) -> Iterator[tuple[str, Any]]:
    result = _result(file.json.document)
    if (key := _list_key(result)) and result.get("type") != "namespace":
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
