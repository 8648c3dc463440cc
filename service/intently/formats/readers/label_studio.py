"""Label Studio's tasks: the text under `data`, and the labels in each annotation's `choices`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from intently.formats.dataset import Skipped
from intently.formats.entries import Entries
from intently.formats.errors import FileError, listed
from intently.formats.input_file import InputFile
from intently.formats.options import ReadOptions
from intently.formats.parsing.json_values import as_object, example_texts, items, objects
from intently.formats.readers.json_rows import row_text
from intently.formats.tables.columns import LABEL, MESSAGE, ColumnRole
from intently.formats.tables.examples import labelled

ANNOTATION_KEYS = ("annotations", "completions")  # the second before version 1


def claims(file: InputFile) -> bool:
    first = file.json.first_row
    is_task = isinstance(first, dict) and isinstance(first.get("data"), dict)
    return is_task and bool(first.keys() & {*ANNOTATION_KEYS, "predictions"})


def read(file: InputFile) -> Entries:
    tasks = [(where, as_object(where, value)) for where, value in file.json.rows]
    answers = [[_answers(at, annotation) for at, annotation in _annotations(*task)] for task in tasks]
    questions = list(dict.fromkeys(name for own in answers for answer in own for name in answer))
    question = _choose(file.name, LABEL, questions, file.options.label_column) if questions else ""
    for (where, task), own in zip(tasks, answers, strict=True):
        given = [answer[question] for answer in own if answer.get(question)]
        if len({frozenset(labels) for labels in given}) > 1:
            choices = listed([" + ".join(labels) for labels in given])
            yield Skipped(where, f"its annotations disagree: {choices} (mark one as the ground truth)")
        elif not own:
            yield Skipped(where, "it has no annotation, or only cancelled ones")
        else:
            text = _text(where, as_object(where, task.get("data")), file.options)
            yield labelled(where, text, given[0] if given else [], file.options)


def _annotations(where: str, task: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    found = (entry for key in ANNOTATION_KEYS for entry in objects(where, task, key))
    kept = [(at, entry) for at, entry in found if not (entry.get("was_cancelled") or entry.get("skipped"))]
    return [(at, entry) for at, entry in kept if entry.get("ground_truth")] or kept


def _answers(where: str, annotation: dict[str, Any]) -> dict[str, list[str]]:
    """The labels of the whole text, by the name of the control that asked for them."""
    answers: dict[str, list[str]] = {}
    for at, result in objects(where, annotation, "result"):
        value = as_object(at, result.get("value") or {})
        if "start" not in value and (labels := list(_labels(at, value))):
            answers.setdefault(str(result.get("from_name", "")), []).extend(labels)
    return answers


def _labels(where: str, value: dict[str, Any]) -> Iterator[str]:
    """A taxonomy, or a nested choice, gives the path to its label."""
    for key in ("choices", "taxonomy"):
        for at, label in items(where, value, key):
            path = {key: label if isinstance(label, list) else [label]}
            yield "/".join(name for _, name in example_texts(at, path, key))


def _text(where: str, data: dict[str, Any], options: ReadOptions) -> str:
    keys = [key for key, value in data.items() if isinstance(value, str) and key != options.subject_column]
    key = _choose(
        where, MESSAGE, keys if keys and not options.text_column else list(data), options.text_column
    )
    return row_text(where, data, replace(options, text_column=key))


def _choose(where: str, role: ColumnRole, names: list[str], chosen: str | None) -> str:
    found = [0] if len(names) == 1 and not chosen else role.matches(names, chosen)
    if not found:
        problem = f"it is ambiguous which field holds the {role.name}: {listed(names) or 'there is none'}."
        option = f"{role.name}_column"
        raise FileError(where, f"{problem} Pass the option {option}.", option=option, choices=names)
    return names[role.only(where, names, found)]
