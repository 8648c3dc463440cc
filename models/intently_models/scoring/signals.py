"""What the calibration may look at, by name. A model's manifest says which of them it reads."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from intently_models.arrays import Floats
from intently_models.scoring.prior import TextFeatures

# Those of a manifest that names none, in its order. A new signal is added to SIGNALS alone.
ORIGINAL_SIGNALS = (
    *("prior", "matcher", "nearest", "average", "spelling", "cohesion", "fewness"),
    *("rival's prior", "rival's nearest", "no rival"),
    *("explained", "legibility", "norm", "letters", "shortness", "pieces"),
)
SIGNALS = (*ORIGINAL_SIGNALS, "matched", "no examples", "crowding", "one word", "log explained")

SUBJECT_COHESION = (0.35, 0.5)  # the mean similarity within a class: of subjects, and of intents
_LETTERS = regex.compile(r"[\p{L}\p{M}]+")


class Evidence(NamedTuple):
    """All that is known of one query and its shortlist."""

    classes: Mapping[str, Floats]  # each [n_way]
    query: Mapping[str, float]

    @property
    def prior(self) -> Floats:
        return self.classes["prior"]

    @property
    def matcher(self) -> Floats:
        return self.classes["matcher"]

    def with_match(self, scores: Floats, opposed: Floats, places: Sequence[int]) -> "Evidence":
        """`places` are the classes that the matcher read. The others get its lowest score."""
        columns = np.zeros((3, len(self.prior)), np.float32)
        columns[0] = scores.min()
        columns[:, places] = scores, opposed, np.ones_like(scores)
        added = dict(zip(("matcher", "opposed", "compared"), columns, strict=True))
        return Evidence({**self.classes, **added}, {**self.query, "matched": 1})

    def by_cohesion(self, of_intents: float, of_subjects: float | None) -> float:
        """Between the two, as far as the classes' examples are unlike one another."""
        if of_subjects is None:
            return of_intents
        loose, tight = SUBJECT_COHESION
        tightness = (fmean(self.classes["cohesion"].tolist()) - loose) / (tight - loose)
        return of_subjects + min(1, max(0, tightness)) * (of_intents - of_subjects)

    def scores(self, matcher_weight: float, subject_weight: float | None = None) -> Floats:
        """`rescoring` is what the matcher's own encoder adds, if it has read the query."""
        scores = self.prior + self.classes["rescoring"] if "rescoring" in self.classes else self.prior
        if not self.query["matched"]:
            return scores
        return scores + np.float32(self.by_cohesion(matcher_weight, subject_weight)) * self.matcher

    def signals(self, scores: Floats, names: Sequence[str]) -> Floats:
        """Of the class that leads by these scores, of the runner-up and of the query."""
        first, *others = sorted(range(len(scores)), key=scores.tolist().__getitem__, reverse=True)
        values = {
            **{name: column.item(first) for name, column in self.classes.items()},
            "rival's prior": self.prior.item(others[0]) if others else 0,
            "rival's nearest": self.classes["nearest"].item(others[0]) if others else 0,
            "no rival": not others,
            **self.query,
        }
        return np.array([values[name] for name in names], np.float32)


def class_signals(similarity: Floats, texts: TextFeatures, sizes: NDArray[np.int64]) -> dict[str, Floats]:
    """`similarity` and `texts` have the query first, and then the shortlist's texts class by class."""
    starts = sizes.cumsum() - sizes
    to_query = similarity[0, 1:]
    between = np.add.reduceat(np.add.reduceat(similarity[1:, 1:], starts), starts, 1)
    within = between.diagonal()
    return {
        "nearest": np.maximum.reduceat(to_query, starts),
        "average": np.add.reduceat(to_query, starts) / sizes,
        "spelling": np.maximum.reduceat(texts.spellings[1:] @ texts.spellings[0], starts),
        "cohesion": np.where(sizes > 1, (within - sizes) / np.maximum(1, sizes * (sizes - 1)), 0.5),
        # How alike the shortlist's other classes are to it: in a narrow field, what is out of scope is near.
        "crowding": (between.sum(1) - within) / np.maximum(1, sizes * (sizes.sum() - sizes)),
        "fewness": np.reciprocal(sizes, dtype=np.float32),
    }


def query_signals(text: str, n_tokens: int, texts: TextFeatures) -> dict[str, float]:
    """What tells junk from a question. `texts` has the query first."""
    start = text[:200].replace(" ", "")
    letters = sum(map(len, _LETTERS.findall(start)))
    return {
        "legibility": texts.legibility.item(0),
        "norm": math.log(texts.norms.item(0)),
        "letters": letters / max(1, len(start)),
        "shortness": 1 / max(1, letters) ** 0.5,
        "one word": " " not in text and text.isascii(),
        "pieces": min(1.0, n_tokens / max(1, letters)),
    }
