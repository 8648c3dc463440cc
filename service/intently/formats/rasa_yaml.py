"""Rasa's YAML training data, from Rasa 2 on."""

import re
import sys
from collections.abc import Iterator
from typing import Any

import yaml

from intently.formats.collector import Collector
from intently.formats.dataset import Dataset
from intently.formats.errors import FileError, UnrelatedFileError, listed, place, quoted
from intently.formats.yaml_values import YamlText, parse_yaml

NLU_KEY = re.compile(r"""(?:^|[\r{]) {0,16}["']?nlu["']? {0,16}:""", re.MULTILINE)
# `[text](entity)`, `[text]{…}` and `[text][{…}, {…}]`. No part can run past the next opening bracket
# of its own kind, which keeps the search linear.
ENTITY = re.compile(
    r"\[([^\[\]]+)\](?:\((?:[^()]|\([^()]*\))+\)|\{[^{}]+\}|\[\s*\{[^{}]+\}(?:\s*,\s*\{[^{}]+\})*\s*\])"
)
NOT_INTENTS = ("synonym", "regex", "lookup")

# What Rasa's format cannot say goes in its free metadata, as `intently: MARK`.
OUT_OF_SCOPE = "out_of_scope"
EMPTY_CLASS = "class_without_examples"
VERBATIM = "verbatim"


def read_rasa_yaml(name: str, text: str, out: Collector) -> None:
    documents = [document for document in parse_yaml(name, text, out) if isinstance(document, dict)]
    sections = [document["nlu"] for document in documents if isinstance(document.get("nlu"), list)]
    if not sections:
        keys = listed([key for document in documents for key in document]) or "none"
        raise UnrelatedFileError(
            name,
            f"the YAML has no 'nlu:' list of intents; its keys are {keys}. "
            "Import Rasa's data/nlu.yml, or the whole project.",
        )
    out.found("rasa")
    for section in sections:
        for item in section:
            _read_item(name, item, out)


def _read_item(name: str, item: Any, out: Collector) -> None:
    where = _where(name, item)
    if isinstance(item, dict) and "intent" not in item:
        for kind in NOT_INTENTS:
            if isinstance(item.get(kind), str):
                out.skip(where, f"the {kind} {quoted(item[kind])} describes entities, not an intent")
                return
    if not isinstance(item, dict) or not isinstance(item.get("intent"), str):
        raise FileError(where, "an item under 'nlu:' needs 'intent: NAME', or a synonym, regex or lookup.")
    label = None if _mark(item) == OUT_OF_SCOPE else str(item["intent"])
    if label is not None:
        (out.add_class if _mark(item) == EMPTY_CLASS else out.add_intent)(where, label)
    for at, example, verbatim in _examples(name, where, item.get("examples", []), out):
        # A text this long is refused anyway, and searching it would take a while.
        too_long = len(example) > 10 * out.limits.text_characters
        out.add(at, example if verbatim or too_long else ENTITY.sub(r"\1", example), label)


def _examples(name: str, where: str, examples: Any, out: Collector) -> Iterator[tuple[str, str, bool]]:
    if isinstance(examples, YamlText):
        for number, line in enumerate(examples.split("\n"), examples.line):
            line = line.strip()
            if line.startswith("-"):
                yield place(name, f"line {number}"), line[1:], False
            elif line:
                out.skip(place(name, f"line {number}"), f"{quoted(line)} does not start with '- '")
    elif isinstance(examples, list):
        for example in examples:
            text = example.get("text") if isinstance(example, dict) else example
            if not isinstance(text, str):
                problem = "an example needs a 'text'. For a block of '- ' lines, write 'examples: |'."
                raise FileError(_where(name, example), problem)
            yield _where(name, example), str(text), _mark(example) == VERBATIM
    else:
        raise FileError(where, "'examples' must be a block of '- ' lines, or a list.")


def _where(name: str, value: Any) -> str:
    while isinstance(value, dict | list) and value:
        value = next(iter(value))
    return place(name, f"line {value.line}" if isinstance(value, YamlText) else "nlu")


def _mark(item: Any) -> Any:
    metadata = item.get("metadata") if isinstance(item, dict) else None
    return metadata.get("intently") if isinstance(metadata, dict) else None


class _Block(str):
    pass


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        # Only double quotes carry every character unchanged.
        style = "|" if isinstance(text, _Block) else None if text.isprintable() else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", str(text), style)


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(_Block, _Dumper.represent_text)


def write_rasa_yaml(dataset: Dataset) -> str:
    items = [
        _item(entry.name, entry.examples, None if entry.examples else EMPTY_CLASS)
        for entry in dataset.classes
    ]
    if dataset.out_of_scope:
        items.append(_item(OUT_OF_SCOPE, dataset.out_of_scope, OUT_OF_SCOPE))
    document = {"version": "3.1", "nlu": items}
    return yaml.dump(document, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=sys.maxsize)


def _item(intent: str, texts: list[str], mark: str | None) -> dict[str, Any]:
    examples: Any
    if texts and not any(len(text.splitlines()) > 1 or ENTITY.search(text) for text in texts):
        examples = _Block("".join(f"- {text}\n" for text in texts))
    else:
        examples = [{"text": text} | _marked(VERBATIM if ENTITY.search(text) else None) for text in texts]
    return {"intent": intent} | _marked(mark) | {"examples": examples}


def _marked(mark: str | None) -> dict[str, Any]:
    return {"metadata": {"intently": mark}} if mark else {}
