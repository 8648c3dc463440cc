"""What in a project's own examples confuses it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from intently.formats.labels import spelling
from intently.quality.examples import LabelledExample, by_wording, sample, stored_examples
from intently.quality.leave_one_out import LeaveOneOut, Placement
from intently.schemas.classes import Example
from intently.schemas.conflicts import ConflictItem, Neighbour
from intently_models.engine.index import ProjectIndex

PULL_WEIGHT = 2.0
MISLABELLED = 0.5  # the suspicion from which an example is listed
OVERLAP = 0.2  # the share of two classes' examples that fit the other; two halves of one class give 0.5
FEW_EXAMPLES = 3
SHOWN = 20  # examples in an item
# Finding an example's neighbours reads all of its shortlist's classes. Past this size, fewer are checked.
ORDINARY_CLASS = 500

# Runs the work on the examples, in batches and on threads of its choice.
MapBatches = Callable[
    [Callable[[Sequence[LabelledExample]], list[Placement]], Sequence[LabelledExample]], Iterable[Placement]
]
Ids = dict[tuple[str | None, str], int]  # by label and text


class Findings(NamedTuple):
    items: list[ConflictItem]
    warnings: list[str]


def find_conflicts(
    index: ProjectIndex,
    shortlist_size: int,
    max_examples: int,
    map_batches: MapBatches,
    progress: Callable[[int, int], None] | None = None,
) -> Findings:
    """The index must not change."""
    stored = stored_examples(index)
    judge = LeaveOneOut(index, shortlist_size)
    fair, odd = _choose([] if index.project.multi_label else stored, judge.typicality, max_examples)
    placements = []
    for placement in map_batches(judge.place, fair + odd):
        placements.append(placement)
        if progress:
            progress(len(placements), len(fair) + len(odd))
    ids = {(example.label, example.text): example.id for example in stored}

    doubled = [copies for copies in by_wording(stored).values() if len({c.label for c in copies}) > 1]
    listed = {copy.id for copies in doubled for copy in copies}
    if index.project.multi_label:  # a text with several labels is meant to have them, and resembles each
        doubled = [copies for copies in doubled if any(copy.label is None for copy in copies)]
    kinds = [
        map(_duplicate, doubled),
        (
            _mislabelled(one, ids)
            for one in placements
            if one.lead > 0 and suspicion(one) >= MISLABELLED and one.example.id not in listed
        ),
        chain(_namesakes(index), _overlaps(placements, fair, ids)),
        _small_classes(index),
    ]
    items = [item for kind in kinds for item in sorted(kind, key=lambda item: -item.score)]
    warnings = []
    if (checked := len(fair) + len(odd)) < len(stored) and not index.project.multi_label:
        warnings.append(
            f"{checked:,} of {len(stored):,} examples were checked for wrong labels and overlaps: "
            "a sample, and those least like their class. max_examples raises that."
        )
    return Findings(items, warnings)


def suspicion(placement: Placement) -> float:
    """A hard example is outvoted too, but only a misplaced one is also far from the rest of its class."""
    return placement.lead + PULL_WEIGHT * placement.pull


def _choose(
    stored: list[LabelledExample], typicality: dict[int, float], limit: int
) -> tuple[list[LabelledExample], list[LabelledExample]]:
    """The examples to check: a fair sample, which shows overlaps, and the oddest of the others."""
    sizes = Counter(example.label for example in stored if example.label)
    usual_size = sum(size**2 for size in sizes.values()) / max(1, sizes.total())
    limit = max(2, int(limit * ORDINARY_CLASS / max(ORDINARY_CLASS, usual_size)))
    if len(stored) <= limit:
        return stored, []
    fair = sample(stored, limit // 2, seed=0)
    others = set(stored).difference(fair)
    return fair, sorted(others, key=lambda one: (typicality.get(one.id, 1), one.id))[: limit - len(fair)]


def _named(label: str | None) -> str:
    return "out of scope" if label is None else f"“{label}”"


def _shown(examples: list[LabelledExample]) -> list[Example]:
    return [Example(**example._asdict()) for example in examples[:SHOWN]]


def _evidence(placement: Placement, ids: Ids) -> list[Neighbour]:
    return [
        Neighbour(id=ids[label, text], text=text, label=label, score=cosine)
        for label, text, cosine in placement.nearest
    ]


def _duplicate(copies: list[LabelledExample]) -> ConflictItem:
    labels = list(dict.fromkeys(copy.label for copy in copies))
    more = f" and {len(labels) - 2:,} more" if len(labels) > 2 else ""
    return ConflictItem(
        kind="duplicate",
        message=f"One text is both {_named(labels[0])} and {_named(labels[1])}{more}. Keep one label.",
        score=len(labels),
        labels=labels[:SHOWN],
        examples=_shown(copies),
        evidence=[],
    )


def _mislabelled(placement: Placement, ids: Ids) -> ConflictItem:
    example = placement.example
    return ConflictItem(
        kind="mislabelled",
        message=f"It is labelled {_named(example.label)}, but reads like {_named(placement.rival)}.",
        score=suspicion(placement),
        labels=[example.label, placement.rival],
        examples=_shown([example]),
        evidence=_evidence(placement, ids),
    )


def _namesakes(index: ProjectIndex) -> Iterator[ConflictItem]:
    """A label that was typed in two ways splits its class, and the two halves share each query."""
    by_spelling = defaultdict(list)
    for entry in index.classes.values():
        by_spelling[spelling(entry.stored.name)].append(entry.stored)
    for classes in by_spelling.values():
        largest, *others = sorted(classes, key=lambda one: (-len(one.examples), one.id))
        for other in others:
            yield ConflictItem(
                kind="overlap",
                message=f"The names {_named(other.name)} and {_named(largest.name)} differ only in case, "
                "spacing or punctuation. Merge the two, or rename one.",
                score=1,
                labels=[other.name, largest.name],
                examples=_shown(
                    [LabelledExample(key, text, other.name) for key, text in other.examples.items()]
                ),
                evidence=[],
            )


def _overlaps(placements: list[Placement], fair: list[LabelledExample], ids: Ids) -> Iterator[ConflictItem]:
    checked, sampled = Counter(example.label for example in fair), {example.id for example in fair}
    strays = defaultdict(list)
    for one in placements:
        if one.lead > 0 and one.example.label and one.rival and one.example.id in sampled:
            strays[tuple(sorted([one.example.label, one.rival]))].append(one)
    for (first, second), crossing in strays.items():
        # The mean of the two classes' shares, so that a large class cannot hide the small one inside it.
        score = sum(1 / checked[one.example.label] for one in crossing) / 2
        if len(crossing) >= 3 and score >= OVERLAP and spelling(first) != spelling(second):
            crossing.sort(key=lambda one: -one.lead)
            yield ConflictItem(
                kind="overlap",
                message=f"{len(crossing):,} of {checked[first] + checked[second]:,} examples of "
                f"{_named(first)} and {_named(second)} fit the other class better. Merge the two, or add "
                "examples that tell them apart.",
                score=score,
                labels=[first, second],
                examples=_shown([one.example for one in crossing]),
                evidence=_evidence(crossing[0], ids),
            )


def _small_classes(index: ProjectIndex) -> Iterator[ConflictItem]:
    for entry in index.classes.values():
        name, held = entry.stored.name, entry.stored.examples
        if len(held) < FEW_EXAMPLES:
            count = ["no examples", "one example", "two examples"][len(held)]
            yield ConflictItem(
                kind="too_few",
                message=f"{_named(name)} has {count}. Give it at least {FEW_EXAMPLES}, in different words.",
                score=FEW_EXAMPLES - len(held),
                labels=[name],
                examples=_shown([LabelledExample(key, text, name) for key, text in held.items()]),
                evidence=[],
            )
