"""The MGIMN paper's data sets, their classes split in thirds, and the episodes that are scored."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random

from benchmarks.papers.data import read_classes
from intently_models.training.domains import Intent, sample
from intently_models.training.episodes import Episode

N_SHOT = 5
MOST_RESERVED = 10
FILES = {
    "clinc150": [f"benchmarks/clinc150/{part}.jsonl" for part in ("train", "valid", "test")],
    **{name: [f"papers/{name}.jsonl"] for name in ("liu", "huffpost", "amazon", "stackfaq")},
}


@dataclass(frozen=True)
class Split:
    train: list[Intent]  # without their reserved texts
    valid: list[Intent]  # likewise
    test: list[Intent]
    everything: list[Intent]

    def generalised(self, n_query: int, random: Random) -> list[Episode]:
        """All classes at once. An episode has a new support, and one reserved text of each class."""
        parts = [_reserve(one.examples) for one in self.everything]
        return [
            Episode(
                [Intent("", sample(rest, N_SHOT, random)) for _, rest in parts],
                [reserved[turn % len(reserved)] for reserved, _ in parts],
                list(range(len(parts))),
            )
            for turn in range(max(1, round(n_query / len(parts))))
        ]


@cache
def read_split(data: Path, name: str, seed: int) -> Split:
    """Every seed has the same validation classes, so what is chosen on them has seen no split's test."""
    random = Random(f"{name} 0")
    classes = [one for one in read_classes(*(data / file for file in FILES[name])) if len(one.examples) > 2]
    classes = [Intent("", random.sample(one.examples, len(one.examples))) for one in classes]
    random.shuffle(classes)
    third = round(len(classes) / 3)
    valid, others = classes[third:-third], classes[:third] + classes[-third:]
    Random(seed).shuffle(others)
    return Split(_unreserved(others[:third]), _unreserved(valid), others[third:], classes)


def some_queries(episode: Episode, most: int, random: Random) -> Episode:
    rows = sample(list(zip(episode.queries, episode.targets, strict=True)), most, random)
    return Episode(episode.support, [text for text, _ in rows], [target for _, target in rows])


def _unreserved(classes: Sequence[Intent]) -> list[Intent]:
    return [Intent("", _reserve(one.examples)[1]) for one in classes]


def _reserve(texts: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    count = min(MOST_RESERVED, max(1, len(texts) // 5))
    return texts[:count], texts[count:]
