"""Our own plain JSON: `{text, label}` rows and class bodies, in a list or one to a line."""

import json
from collections.abc import Iterable
from typing import Any

from intently.formats.collector import Collector
from intently.formats.columns import LABEL, TEXT, Role
from intently.formats.dataset import Dataset
from intently.formats.errors import FileError, listed, quoted
from intently.formats.json_values import as_object, example_texts, scalar
from intently.formats.options import ReadOptions
from intently.formats.table import add_unlabelled
from intently.text import is_blank


def is_row(value: Any, options: ReadOptions, strict: bool) -> bool:
    """Among other files (`strict`), a `name` or a `text` alone does not make an object a row."""
    if not isinstance(value, dict):
        return False
    keys = tuple(value)
    named = [TEXT.matches(keys, options.text_column), LABEL.matches(keys, options.label_column)]
    if strict:
        return all(named) or (_is_class(value) and isinstance(value.get("examples"), list))
    return any(named) or _is_class(value)


def read_rows(rows: Iterable[tuple[str, Any]], out: Collector) -> None:
    above = None
    for where, value in rows:
        row = as_object(where, value)
        if _is_class(row) and out.options.text_column is None:
            read_class(where, row, out)
            continue
        text_key = _key(where, row, TEXT, out.options.text_column)
        label_key = _key(where, row, LABEL, out.options.label_column)
        if text_key == label_key:
            raise FileError(where, "the options text_column and label_column cannot name the same key.")
        label = None if row[label_key] is None else scalar(where, row, label_key)
        if text_key.casefold() != "text" and isinstance(row[text_key], list):
            texts = list(example_texts(where, row, text_key))
            if label and not texts:
                out.add_intent(where, label)
        else:
            texts = [(where, scalar(where, row, text_key))]
        unlabelled = label is not None and is_blank(label)
        for at, text in texts:
            if unlabelled:
                add_unlabelled(at, text, above, out)
            else:
                above = label
                out.add(at, text, label)


def read_class(where: str, body: dict[str, Any], out: Collector) -> None:
    name = scalar(where, body, "name")
    out.add_class(where, name, body)
    for at, text in example_texts(where, body, "examples"):
        out.add(at, text, name)


def write_jsonl(dataset: Dataset) -> str:
    rows: list[dict[str, Any]] = [{"text": text, "label": label} for text, label in dataset.rows()]
    rows += [{"name": entry.name, "examples": []} for entry in dataset.classes if not entry.examples]
    lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    # JSON allows these three bare, but many programs would end the line at them.
    for character in "\x85\u2028\u2029":
        lines = lines.replace(character, f"\\u{ord(character):04x}")
    return lines


def _is_class(row: dict[str, Any]) -> bool:
    if "name" not in row or "text" in row:
        return False
    return "examples" in row or row.keys() <= {"name", "description", "threshold", "metadata"}


def _key(where: str, row: dict[str, Any], role: Role, chosen: str | None) -> str:
    if chosen is None and role.name in row:
        return role.name
    keys = tuple(row)
    if found := role.matches(keys, chosen):
        return keys[role.only(where, keys, found)]
    hint = ", with null for a text that is out of scope" if role is LABEL else ""
    raise FileError(
        where,
        f"the row has no {quoted(chosen or role.name)}; its keys are {listed(list(keys)) or 'none'}. "
        f"Add it{hint}, or pass {role.name}_column.",
    )
