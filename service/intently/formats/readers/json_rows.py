"""Plain JSON: `{text, label}` or `{text, labels}` rows and class bodies, in a list or one to a line."""

import json
from collections.abc import Iterable
from typing import Any

from intently.formats.entries import (
    ClassEntry,
    Entries,
    ExampleEntry,
    FormatEntry,
    GroupEntry,
    IntentEntry,
    MultiLabelEntry,
)
from intently.formats.errors import FileError, UnrelatedFileError, listed, quoted
from intently.formats.input_file import InputFile
from intently.formats.options import ReadOptions
from intently.formats.parsing.json_values import as_object, example_texts, scalar
from intently.formats.tables.columns import (
    LABEL,
    MESSAGE,
    SUBJECT,
    TEXT,
    ColumnRole,
    header_key,
    subject_column,
    with_subject,
)
from intently.formats.tables.examples import unlabelled
from intently.schemas.classes import CLASS_FIELDS
from intently.text import is_blank


def read(file: InputFile) -> Entries:
    first = file.json.first_row
    if not _is_row(first, file.options, strict=bool(file.name)):
        has = f"has the keys {listed(list(first))}" if isinstance(first, dict) else "is not an object"
        raise UnrelatedFileError(
            file.name,
            f"the JSON is in no known format: its first entry {has}. Write rows such as "
            '{"text": "hi", "label": "greet"}, or pass the options text_column and label_column.',
            option="text_column",
            choices=list(first) if isinstance(first, dict) else [],
        )
    yield FormatEntry("jsonl" if file.json.is_lines else "json")
    yield from _read_rows(file.json.rows, file.options)


def _is_row(value: Any, options: ReadOptions, strict: bool) -> bool:
    """Among other files (`strict`), a `name` or a `text` alone does not make an object a row."""
    if not isinstance(value, dict):
        return False
    keys = tuple(value)
    named = [
        (MESSAGE if options.subject_column else TEXT).matches(keys, options.text_column),
        LABEL.matches(keys, options.label_column),
    ]
    if strict:
        return all(named) or (_is_class(value) and isinstance(value.get("examples"), list))
    return any(named) or _is_class(value)


def _read_rows(rows: Iterable[tuple[str, Any]], options: ReadOptions) -> Entries:
    above = None
    for where, value in rows:
        row = as_object(where, value)
        if _is_class(row) and options.text_column is None:
            yield from read_class(where, row)
            continue
        text_key = find_key(where, row, MESSAGE if options.subject_column else TEXT, options.text_column)
        label_key = _label_key(where, row, options.label_column)
        if text_key == label_key:
            raise FileError(where, "the options text_column and label_column cannot name the same key.")
        if isinstance(row[label_key], list) and (label_key != "label" or options.label_column):
            labels = [label for _, label in example_texts(where, row, label_key) if not is_blank(label)]
            yield MultiLabelEntry(where, _text(where, row, text_key, options), labels)
            yield from _groups(where, row, labels, label_key)
            continue
        label = None if row[label_key] is None else scalar(where, row, label_key)
        if text_key.casefold() != "text" and isinstance(row[text_key], list):
            texts = list(example_texts(where, row, text_key))
            if label and not texts:
                yield IntentEntry(where, label)
        else:
            texts = [(where, _text(where, row, text_key, options))]
        is_unlabelled = label is not None and is_blank(label)
        for at, text in texts:
            if is_unlabelled:
                yield unlabelled(at, text, above, options)
            else:
                above = label
                yield ExampleEntry(at, text, label)
        yield from _groups(where, row, [label] if label else [], label_key)


def _groups(where: str, row: dict[str, Any], labels: list[str], label_key: str) -> Entries:
    if isinstance(group := row.get("group"), str) and label_key != "group":
        yield from (GroupEntry(where, label, group) for label in labels)


def read_class(where: str, body: dict[str, Any]) -> Entries:
    name = scalar(where, body, "name")
    yield ClassEntry(where, name, body)
    for at, text in example_texts(where, body, "examples"):
        yield ExampleEntry(at, text, name)


def _is_class(row: dict[str, Any]) -> bool:
    if "name" not in row or "text" in row:
        return False
    return "examples" in row or row.keys() <= {"name", *CLASS_FIELDS}


def check_subject_key(file: InputFile) -> None:
    """A row may lack its subject, but if all do then the option is misspelt."""
    chosen, first = file.options.subject_column, file.json.first_row
    if chosen and isinstance(first, dict) and json.dumps(chosen, ensure_ascii=False) not in file.text:
        subject_column(file.name, list(first), chosen)


def row_text(where: str, row: dict[str, Any], options: ReadOptions) -> str:
    return _text(where, row, find_key(where, row, MESSAGE, options.text_column), options)


def _text(where: str, row: dict[str, Any], key: str, options: ReadOptions) -> str:
    """After its subject, which a row may lack."""
    keys = list(row) if options.subject_column else []
    subjects = [scalar(where, row, keys[index]) for index in SUBJECT.matches(keys, options.subject_column)]
    return with_subject(subjects[0] if subjects else "", scalar(where, row, key))


def _label_key(where: str, row: dict[str, Any], chosen: str | None) -> str:
    """A `label` that is a number gives way to `label_text`."""
    key = find_key(where, row, LABEL, chosen)
    value = row[key][0] if isinstance(row[key], list) and row[key] else row[key]
    if chosen is None and (isinstance(value, int | float) or (isinstance(value, str) and value.isdecimal())):
        return next((name for name in row if header_key(name) in (f"{key}text", f"{key}name")), key)
    return key


def find_key(where: str, row: dict[str, Any], role: ColumnRole, chosen: str | None) -> str:
    if chosen is None and role.name in row:
        return role.name
    keys = tuple(row)
    if found := role.matches(keys, chosen):
        return keys[role.only(where, keys, found)]
    hint = ", with null for a text that is out of scope" if role is LABEL else ""
    raise FileError(
        where,
        f"the row has no {quoted(chosen or role.name)}; its keys are {listed(list(keys)) or 'none'}. "
        f"Add it{hint}, or pass the option {role.name}_column.",
        option=f"{role.name}_column",
        choices=keys,
    )
