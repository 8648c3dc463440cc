"""Rasa's YAML, written so that Rasa 3 reads the same texts and, where it can have them, the same names."""

import re
import sys
from collections import Counter
from typing import Any

import yaml

from intently.formats.dataset import Dataset
from intently.formats.readers.rasa_yaml import EMPTY_CLASS, ORIGINAL_NAME, OUT_OF_SCOPE

# Unquoted, Rasa may read anything else as a number (`089`, `1e3`) or a variable (`${amount}`).
PLAIN = re.compile(r"[^\W\d_][\w./+ -]*")
ANNOTATION = re.compile(r"\][(\[{]")
# Rasa has no escape for `[`, but it reads this as a `[` that is annotated with no entity.
PLAIN_BRACKET = "[[][]"
RETRIEVAL_INTENT = re.compile(r"([^/]+)/[^/]+")
# Rasa decodes backslashes in a file that is all ASCII, and fails on `C:\Users`.
NOT_ASCII = "# ¶ Keep this line: Rasa takes backslashes for escapes in a file that is all ASCII.\n"
MAX_LISTED_CHANGES = 100


class _Block(str):
    pass


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        # Only double quotes carry every character unchanged.
        style = "|" if isinstance(text, _Block) else None if PLAIN.fullmatch(text) else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", str(text), style)


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(_Block, _Dumper.represent_text)


def write_rasa_yaml(dataset: Dataset) -> str:
    renamed = _renamed(dataset)
    items = []
    for entry in dataset.classes:
        metadata = {} if entry.examples else {"intently": EMPTY_CLASS}
        if entry.name in renamed:
            metadata[ORIGINAL_NAME] = entry.name
        items.append(_item(renamed.get(entry.name, entry.name), entry.examples, metadata))
    if dataset.out_of_scope:
        items.append(_item(OUT_OF_SCOPE, dataset.out_of_scope, {"intently": OUT_OF_SCOPE}))
    document = {"version": "3.1", "nlu": items}
    text = yaml.dump(document, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=sys.maxsize)
    text = "".join(f"# {change}\n" for change in rasa_changes(dataset)) + text
    return NOT_ASCII + text if text.isascii() and "\\" in text else text


def rasa_changes(dataset: Dataset) -> list[str]:
    """A sentence for each class that Rasa will know by another name."""
    changes = [
        f"Renamed {name!r} to {new!r}: in Rasa, a '/' makes a retrieval intent."
        for name, new in _renamed(dataset).items()
    ]
    if len(changes) > MAX_LISTED_CHANGES:
        changes[MAX_LISTED_CHANGES:] = [f"Renamed {len(changes) - MAX_LISTED_CHANGES:,} more classes."]
    return changes


def _renamed(dataset: Dataset) -> dict[str, str]:
    """`faq/hours` stays, as the retrieval intent that it is. `Yes/No` would become the intent `Yes`."""
    names = [entry.name for entry in dataset.classes]
    groups = {name: match[1] for name in names if (match := RETRIEVAL_INTENT.fullmatch(name))}
    sizes = Counter(groups.values())
    taken, renamed = {*names, OUT_OF_SCOPE}, {}
    for name in names:
        is_retrieval = name in groups and (sizes[groups[name]] > 1 or (name.islower() and " " not in name))
        if "/" in name and not is_retrieval:
            new = name.replace("/", "_")
            while new in taken:
                new += "_"
            taken.add(new)
            renamed[name] = new
    return renamed


def _item(intent: str, texts: list[str], metadata: dict[str, str]) -> dict[str, Any]:
    texts = [text.replace("[", PLAIN_BRACKET) if ANNOTATION.search(text) else text for text in texts]
    examples: Any
    if texts and all(len(text.splitlines()) == 1 for text in texts):
        examples = _Block("".join(f"- {text}\n" for text in texts))
    else:
        examples = [{"text": text} for text in texts]
    return {"intent": intent} | ({"metadata": metadata} if metadata else {}) | {"examples": examples}
