"""The ARSC tasks: in each product domain, whether a review has at least 2, 4 or 5 stars."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import mean

from torch import Tensor

from benchmarks.papers.data import read_classes
from benchmarks.papers.results import Fields
from intently_models.training.domains import Intent, sample
from intently_models.training.episodes import Episode

N_SHOT = 5
NAMES = ("negative", "positive")  # classes are in the order of their labels
POSITIVE = NAMES.index("positive")


@dataclass(frozen=True)
class Task:
    domain: str
    classes: list[list[str]]
    sizes: list[int]  # of the classes in the file, of which `classes` may be a sample

    @property
    def texts(self) -> list[str]:
        return [text for texts in self.classes for text in texts]

    def draw(self, n_query: int, random: Random) -> Episode:
        """Queries come as often from each class as the task's reviews do, as a test task's will."""
        targets = sorted(random.choices(range(len(self.classes)), self.sizes, k=n_query))
        support, queries = [], []
        for target, texts in enumerate(self.classes):
            drawn = sample(texts, N_SHOT + targets.count(target), random)
            support.append(Intent("", drawn[:N_SHOT]))
            queries += drawn[N_SHOT:]
            queries += random.choices(drawn[N_SHOT:], k=N_SHOT + targets.count(target) - len(drawn))
        return Episode(support, queries, targets)


def read_test_tasks(folder: Path) -> list[tuple[str, Episode]]:
    """Each with its domain."""
    tasks = []
    for path in sorted(folder.glob("test/*.support.jsonl.gz")):
        classes = read_classes(path.with_name(path.name.replace("support", "query")), distinct=False)
        queries = [text for intent in classes for text in intent.examples]
        targets = [target for target, intent in enumerate(classes) for _ in intent.examples]
        support = [Intent("", intent.examples) for intent in read_classes(path)]
        tasks.append((path.name.split(".")[0], Episode(support, queries, targets)))
    return tasks


def read_training_tasks(folder: Path, reviews_per_class: int, tested: set[str]) -> list[Task]:
    """Without the `tested` reviews: `video` and `dvd` share some."""
    tasks = []
    for path in sorted(folder.glob("train/*.jsonl.gz")):
        classes = [[text for text in intent.examples if text not in tested] for intent in read_classes(path)]
        random = Random(path.name)
        kept = [sample(texts, reviews_per_class, random) for texts in classes]
        tasks.append(Task(path.name.split(".")[0], kept, [len(texts) for texts in classes]))
    return tasks


def accuracies(targets: Sequence[Tensor], answers: Sequence[Tensor]) -> Fields:
    """Means over the tasks. Balanced accuracy is the mean of a task's two recalls."""
    plain, balanced = [], []
    for wanted, chosen in zip(targets, answers, strict=True):
        right = (chosen == wanted).float()
        plain.append(right.mean().item())
        balanced.append(mean(right[wanted == target].mean().item() for target in range(len(NAMES))))
    return {"accuracy": 100 * mean(plain), "balanced": 100 * mean(balanced)}
