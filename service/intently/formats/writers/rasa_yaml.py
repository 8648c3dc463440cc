import sys
from typing import Any

import yaml

from intently.formats.dataset import Dataset
from intently.formats.readers.rasa_yaml import EMPTY_CLASS, ENTITY, OUT_OF_SCOPE, VERBATIM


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
