"""The ARSC tasks, and a frozen encoder's vectors of their reviews."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from benchmarks.papers.data import read_classes
from benchmarks.papers.episodic import encode_once
from intently_models.network import Network
from intently_models.network.transformer import States
from intently_models.training.domains import Intent, sample
from intently_models.training.episodes import Episode
from intently_models.training.loop import Run

N_SHOT = 5
POSITIVE = 1  # classes are in the order of their labels
TEXTS_PER_FILE = 2000


@dataclass(frozen=True)
class Task:
    name: str
    classes: list[Intent]

    @property
    def texts(self) -> list[str]:
        return [text for one in self.classes for text in one.examples]

    def draw(self, n_query: int, random: Random) -> Episode:
        """Queries come as often from each class as the task's reviews do, as a test task's will."""
        support = [Intent("", random.sample(one.examples, N_SHOT)) for one in self.classes]
        rest = [
            (text, target)
            for target, one in enumerate(self.classes)
            for text in one.examples
            if text not in support[target].examples
        ]
        rows = sample(rest, n_query, random)
        return Episode(support, [text for text, _ in rows], [target for _, target in rows])


def read_test_tasks(folder: Path) -> list[Episode]:
    episodes = []
    for path in sorted(folder.glob("test/*.support.jsonl.gz")):
        classes = read_classes(path.with_name(path.name.replace("support", "query")), distinct=False)
        queries = [text for one in classes for text in one.examples]
        targets = [target for target, one in enumerate(classes) for _ in one.examples]
        episodes.append(Episode([Intent("", one.examples) for one in read_classes(path)], queries, targets))
    return episodes


def read_training_tasks(folder: Path, most_reviews: int, tests: Sequence[Episode]) -> list[Task]:
    """Without the reviews that a test task holds too: `video` and `dvd` share some."""
    tested = {text for episode in tests for text in episode.texts}
    tasks = []
    for path in sorted(folder.glob("train/*.jsonl.gz")):
        classes = [[text for text in one.examples if text not in tested] for one in read_classes(path)]
        share, random = most_reviews / sum(map(len, classes)), Random(path.name)
        kept = [sample(texts, max(N_SHOT + 3, round(share * len(texts))), random) for texts in classes]
        tasks.append(Task(path.name.removesuffix(".jsonl.gz"), [Intent("", texts) for texts in kept]))
    return tasks


def cls_vectors(network: Network, texts: Sequence[str], cache_dir: Path, run: Run) -> dict[str, Tensor]:
    """This is most of the command's time, so it is kept on disk as it goes."""
    vectors: dict[str, Tensor] = {}
    distinct = sorted(set(texts), key=lambda text: (len(text), text))
    for start in range(0, len(distinct), TEXTS_PER_FILE):
        part = distinct[start : start + TEXTS_PER_FILE]
        key = hashlib.sha256(repr((network.manifest.encoder, part)).encode()).hexdigest()[:32]
        if not (path := cache_dir / f"arsc-{key}.safetensors").is_file():
            save_file({"cls": encode_once(network, part, run)(part).cls}, path)
        vectors.update(zip(part, load_file(path, run.device)["cls"], strict=True))
    return vectors


class FrozenEncoder(nn.Module):
    """Centred [CLS] vectors under one linear layer, which learns in the encoder's place."""

    def __init__(self, vectors: dict[str, Tensor], training_texts: Sequence[str]) -> None:
        super().__init__()
        self._vectors = vectors
        self._centre = torch.stack([vectors[text] for text in training_texts]).mean(0)
        self.weight = nn.Parameter(torch.eye(len(self._centre)).to(self._centre))
        self.bias = nn.Parameter(torch.zeros_like(self._centre))

    def forward(self, texts: Sequence[str]) -> States:
        centred = torch.stack([self._vectors[text] for text in texts]) - self._centre
        rows = (centred @ self.weight).float() + self.bias
        return States(list(rows.detach()[:, None]), rows, rows)
