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
EPISODES = 500
MOST_RESERVED = 10
FILES = {
    "clinc150": [f"benchmarks/clinc150/{part}.jsonl" for part in ("train", "valid", "test")],
    **{name: [f"papers/{name}.jsonl"] for name in ("liu", "huffpost", "amazon", "stackfaq")},
}


@dataclass(frozen=True)
class Split:
    train: list[Intent]  # without their reserved texts
    valid: list[Intent]
    test: list[Intent]
    everything: list[Intent]

    def generalised(self, n_query: int, random: Random) -> Episode:
        """All classes at once. Queries are reserved texts, which training never saw."""
        parts = [_reserve(one.examples) for one in self.everything]
        support = [Intent("", sample(rest, N_SHOT, random)) for _, rest in parts]
        share = max(1, round(n_query / len(parts)))
        rows = [
            (text, target) for target, (own, _) in enumerate(parts) for text in sample(own, share, random)
        ]
        return Episode(support, [text for text, _ in rows], [target for _, target in rows])


@cache
def read_split(data: Path, name: str, seed: int) -> Split:
    random = Random(f"{name} {seed}")
    classes = [one for one in read_classes(*(data / file for file in FILES[name])) if len(one.examples) > 2]
    classes = [Intent("", random.sample(one.examples, len(one.examples))) for one in classes]
    random.shuffle(classes)
    third = round(len(classes) / 3)
    train = [Intent("", _reserve(one.examples)[1]) for one in classes[:third]]
    return Split(train, classes[third:-third], classes[-third:], classes)


def some_queries(episode: Episode, most: int, random: Random) -> Episode:
    rows = sample(list(zip(episode.queries, episode.targets, strict=True)), most, random)
    return Episode(episode.support, [text for text, _ in rows], [target for _, target in rows])


def _reserve(texts: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    count = min(MOST_RESERVED, max(1, len(texts) // 5))
    return texts[:count], texts[count:]
