"""A project's stored examples, as cross-validation and the search for conflicts take them."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from intently.text import wording
from intently_models.engine.index import ProjectIndex


class LabelledExample(NamedTuple):
    id: int
    text: str
    label: str | None


def stored_examples(index: ProjectIndex) -> list[LabelledExample]:
    """Class by class, then those that are out of scope. Nothing may change the index meanwhile."""
    classes = sorted((entry.stored for entry in index.classes.values()), key=lambda stored: stored.id)
    labelled = [LabelledExample(key, text, one.name) for one in classes for key, text in one.examples.items()]
    return labelled + [LabelledExample(key, text, None) for key, text in sorted(index.out_of_scope.items())]


def by_wording(examples: Iterable[LabelledExample]) -> dict[str, list[LabelledExample]]:
    copies = defaultdict(list)
    for example in examples:
        copies[wording(example.text)].append(example)
    return copies


def draw(text: str, seed: int, purpose: str) -> int:
    """A random number that depends on the text's wording alone, so that no other example can change it."""
    return int.from_bytes(
        hashlib.blake2b(f"{purpose} {seed} {wording(text)}".encode(), digest_size=8).digest()
    )


def sample(examples: Sequence[LabelledExample], size: int, seed: int) -> list[LabelledExample]:
    """Each class keeps its share of the whole, and gives those of its examples that draw the lowest."""
    by_label = defaultdict(list)
    for example in sorted(examples, key=lambda one: draw(one.text, seed, "sample")):
        by_label[example.label or ""].append(example)
    places = {one: (rank + 0.5) / len(own) for own in by_label.values() for rank, one in enumerate(own)}
    chosen = sorted(places, key=places.__getitem__)[:size]
    return sorted(chosen, key=lambda example: (example.label or "", places[example]))
