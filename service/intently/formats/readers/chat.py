"""Conversations for fine-tuning a classifier: the last question is the text, and the reply its label."""

import json
from collections import Counter
from contextlib import suppress
from typing import Any

from intently.conversation import content_text
from intently.formats.dataset import Skipped
from intently.formats.entries import Entries
from intently.formats.errors import UnrelatedFileError
from intently.formats.input_file import InputFile
from intently.formats.parsing.json_values import as_object, objects, scalar
from intently.formats.readers import tools
from intently.formats.tables.columns import LABEL
from intently.formats.tables.examples import labelled


def claims(file: InputFile) -> bool:
    first = file.json.first_row
    messages = first.get("messages") if isinstance(first, dict) and not file.options.names_columns else None
    has_roles = isinstance(messages, list) and any(isinstance(m, dict) and "role" in m for m in messages)
    return has_roles and not first.keys() & {"text", "label"} and not tools.claims(file)


def read(file: InputFile) -> Entries:
    examples = []
    for where, value in file.json.rows:
        text, example = "", None
        for at, message in objects(where, as_object(where, value), "messages"):
            role = scalar(at, message, "role").strip().lower() if "role" in message else ""
            if role == "user":
                text, example = content_text(message.get("content")), None
            elif role == "assistant" and not (example and example[2]):
                example = where, text, _labels(at, message)
        if example:
            examples.append(example)
        else:
            yield Skipped(where, "no reply follows the user's last message")
    counts = Counter(label for _, _, labels in examples for label in labels)
    if file.options.format != "chat" and 2 * sum(n for n in counts.values() if n > 1) < counts.total():
        raise UnrelatedFileError(
            file.name,
            "the file holds conversations whose last replies hardly repeat, so they may be answers and not "
            "labels. If each is a label, pass the option format=chat.",
            option="format",
            choices=["chat"],
        )
    for where, text, labels in examples:
        yield labelled(where, text, labels, file.options)


def _labels(where: str, reply: dict[str, Any]) -> list[str]:
    """The tools that it calls, the label in its JSON, or its text."""
    if calls := [as_object(at, call.get("function")) for at, call in objects(where, reply, "tool_calls")]:
        return [scalar(where, call, "name") for call in calls]
    text = content_text(reply.get("content")).strip()
    with suppress(ValueError, RecursionError):
        fields = json.loads(text) if text.startswith("{") else {}
        for index in LABEL.matches(keys := list(fields))[:1]:
            return [scalar(where, fields, keys[index])]
    return [text] if text else []
