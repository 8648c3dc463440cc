"""A project's stored examples, as cross-validation and the search for conflicts take them."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import regex

from intently_models.engine.index import ProjectIndex

_SEPARATORS = regex.compile(r"[\s\p{Terminal_Punctuation}\p{Quotation_Mark}¿¡…]+")


class LabelledExample(NamedTuple):
    id: int
    text: str
    label: str | None


def stored_examples(index: ProjectIndex) -> list[LabelledExample]:
    """Class by class, then those that are out of scope. Nothing may change the index meanwhile."""
    classes = sorted((entry.stored for entry in index.classes.values()), key=lambda stored: stored.id)
    labelled = [LabelledExample(key, text, one.name) for one in classes for key, text in one.examples.items()]
    return labelled + [LabelledExample(key, text, None) for key, text in sorted(index.out_of_scope.items())]


def wording(text: str) -> str:
    """The same for texts that differ only in case, spacing and sentence punctuation."""
    return _SEPARATORS.sub(" ", text.casefold()).strip() or text


def by_wording(examples: Iterable[LabelledExample]) -> dict[str, list[LabelledExample]]:
    copies = defaultdict(list)
    for example in examples:
        copies[wording(example.text)].append(example)
    return copies


def sample(examples: Sequence[LabelledExample], size: int, seed: int) -> list[LabelledExample]:
    """Each class's examples stand together in random order, and it keeps its share of the whole."""
    shuffled = random.Random(seed).sample(examples, len(examples))
    shuffled.sort(key=lambda example: example.label or "")
    size = min(size, len(shuffled))
    return [shuffled[place * len(shuffled) // size] for place in range(size)]
