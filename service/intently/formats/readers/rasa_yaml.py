"""Rasa's YAML training data, from Rasa 2 on."""

import re
from itertools import pairwise
from typing import Any

from intently.formats.dataset import Skipped
from intently.formats.entries import (
    ClassEntry,
    Entries,
    ExampleEntry,
    IntentEntry,
)
from intently.formats.errors import FileError, UnrelatedFileError, listed, place, quoted
from intently.formats.input_file import InputFile
from intently.formats.options import ReadLimits
from intently.formats.parsing.yaml_values import YamlText, unfolded

# `[text](entity)`, `[text]{…}` and `[text][{…}, {…}]`. No part can run past the next opening bracket
# of its own kind, which keeps the search linear. `[[][]` is how our export writes a plain `[`.
ENTITY = re.compile(
    r"\[([^\[\]]+|\[(?=\]\[\]))\]"
    r"(?:(?<=\[\[\])\[\]|\((?:[^()]|\([^()]*\))+\)|\{[^{}]+\}|\[\s*\{[^{}]+\}(?:\s*,\s*\{[^{}]+\})*\s*\])"
)
# A key that has slipped into a block of text, because its line is indented too far.
SLIPPED_KEY = re.compile(r"examples:\s*(?:[|>][-+]?)?|-\s*(?:intent|synonym|regex|lookup):.*")
NOT_INTENTS = ("synonym", "regex", "lookup")

# What Rasa's format cannot say goes in its free metadata, as `intently: MARK`.
OUT_OF_SCOPE = "out_of_scope"
EMPTY_CLASS = "class_without_examples"
VERBATIM = "verbatim"
# Beside the mark: the name of a class that Rasa could not have read.
ORIGINAL_NAME = "intently_name"


def read(file: InputFile) -> Entries:
    name, documents = file.name, file.yaml
    sections = [document["nlu"] for document in documents if isinstance(document.get("nlu"), list)]
    if not sections:
        raise UnrelatedFileError(name, _no_nlu(documents))
    for section in sections:
        for item in section:
            yield from _read_item(name, item, file.limits)


def _no_nlu(documents: list[dict[str, Any]]) -> str:
    keys = [key for document in documents for key in document]
    intents = [document["intents"] for document in documents if isinstance(document.get("intents"), dict)]
    has_templates = any(isinstance(body, dict) and "data" in body for own in intents for body in own.values())
    if has_templates or {"conversation", "intent_script", "expansion_rules"}.intersection(keys):
        return (
            "the YAML is Home Assistant's, whose sentences are templates and not examples. "
            "Write some out in a table, with the columns text and label."
        )
    problem = f"the YAML has no 'nlu:' list of intents; its keys are {listed(keys) or 'none'}."
    if {"intents", "stories", "rules", "responses", "pipeline", "recipe"}.intersection(keys):
        return f"{problem} Import Rasa's data/nlu.yml, or the whole project."
    return f"{problem} In YAML, Intently reads Rasa's NLU data, Snips datasets and semantic-router's routes."


def _read_item(name: str, item: Any, limits: ReadLimits) -> Entries:
    where = _where(name, item)
    if isinstance(item, dict) and "intent" not in item:
        for kind in NOT_INTENTS:
            if isinstance(item.get(kind), str):
                yield Skipped(where, f"the {kind} {quoted(item[kind])} describes entities, not an intent")
                return
    if not isinstance(item, dict) or not isinstance(item.get("intent"), str):
        raise FileError(where, "an item under 'nlu:' needs 'intent: NAME', or a synonym, regex or lookup.")
    label = None if _mark(item) == OUT_OF_SCOPE else _label(name, item)
    if label is not None:
        yield ClassEntry(where, label) if _mark(item) == EMPTY_CLASS else IntentEntry(where, label)
    examples = item.get("examples", [])
    if isinstance(examples, YamlText):
        unfolded(name, examples)
        yield from _read_block(name, examples, label, limits)
    elif isinstance(examples, list):
        yield from _read_list(name, examples, label, limits)
    else:
        raise FileError(where, "'examples' must be a block of '- ' lines, or a list.")


def _read_block(name: str, block: YamlText, label: str | None, limits: ReadLimits) -> Entries:
    lines = [line.strip() for line in block.split("\n")]
    for number, (line, following) in enumerate(pairwise([*lines, ""]), block.line):
        where = place(name, f"line {number}")
        if SLIPPED_KEY.fullmatch(line) and "examples:" in (line[:9], following[:9]):
            raise FileError(
                where,
                f"{quoted(line)} is indented too far, so it counts as one of the examples above.",
                code="bad_indentation",
            )
        if line.startswith("-"):
            yield ExampleEntry(where, without_entities(line[1:], limits), label)
        elif line:
            yield Skipped(where, f"{quoted(line)} does not start with '- '")


def _read_list(name: str, examples: list[Any], label: str | None, limits: ReadLimits) -> Entries:
    for example in examples:
        where, text = _where(name, example), example.get("text") if isinstance(example, dict) else example
        if not isinstance(text, str):
            raise FileError(
                where, "an example needs a 'text'. For a block of '- ' lines, write 'examples: |'."
            )
        text = unfolded(name, text)
        yield ExampleEntry(
            where, text if _mark(example) == VERBATIM else without_entities(text, limits), label
        )


def without_entities(text: str, limits: ReadLimits) -> str:
    # A text this long is refused anyway, and searching it would take a while.
    return text if len(text) > 10 * limits.text_characters else ENTITY.sub(r"\1", str(text))


def _where(name: str, value: Any) -> str:
    while isinstance(value, dict | list) and value:
        value = next(iter(value))
    return place(name, f"line {value.line}" if isinstance(value, YamlText) else "nlu")


def _label(name: str, item: dict[str, Any]) -> str:
    original = _mark(item, ORIGINAL_NAME)
    return str(original) if isinstance(original, str) else unfolded(name, item["intent"])


def _mark(item: Any, key: str = "intently") -> Any:
    metadata = item.get("metadata") if isinstance(item, dict) else None
    return metadata.get(key) if isinstance(metadata, dict) else None
