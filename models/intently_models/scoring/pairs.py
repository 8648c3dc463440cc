"""How each reading compares with each class's own texts: the head's features that need no score."""

from collections.abc import Mapping, Sequence

import numpy as np

from intently_models.arrays import Array, Floats, by_row, unit_rows
from intently_models.scoring.features import CLASS_TAGS, LONG_TEXT, PAIR_FEATURES
from intently_models.scoring.regression import Prediction, Regression
from intently_models.scoring.texts import TextFeatures
from intently_models.tags import HYPOTHETICAL, NEGATED, NO_COMMAND

NEIGHBOURS = 3  # in the background
LEAST_DISTANCE = 0.05
_PLACES = {name: place for place, name in enumerate(PAIR_FEATURES)}


class ClassProfiles:
    """What depends on the stored texts alone is computed here, once."""

    def __init__(self, texts: TextFeatures, regression: Regression, n_examples: Sequence[int]) -> None:
        targets, examples = regression.labels.targets, np.array(n_examples, np.float32)
        # Each class's texts in a run, so that one call takes the greatest or the sum for all classes.
        classes, self._rows = targets.T.nonzero()
        self._sizes = sizes = np.bincount(classes)
        self._starts = starts = sizes.cumsum() - sizes
        tags, lengths = texts.tags[self._rows], _log_length(texts)[self._rows]
        self._negated = tags[:, NEGATED].copy()
        self._lengths = np.add.reduceat(lengths, starts) / sizes
        self._centres = unit_rows(targets.T @ texts.vectors)
        hypothetical = np.maximum.reduceat(tags[:, HYPOTHETICAL], starts)
        self._only_commands = (1 - hypothetical / NO_COMMAND).clip(0)
        fixed = {
            "examples": np.log1p(examples.clip(max=100)),
            "no examples": examples == 0,
            "cohesion": regression.cohesion,
            "class has hypothetical": hypothetical,
            **dict(zip(CLASS_TAGS, np.add.reduceat(tags, starts).T / sizes, strict=True)),
        }
        self._fixed = filled(np.zeros((1, len(sizes), len(PAIR_FEATURES)), np.float32), fixed)

    def pairs(
        self, readings: TextFeatures, prediction: Prediction, background: Floats, typical_nearest: float
    ) -> Floats:
        """[n_reading, n_class, PAIR_FEATURES], with 0 for those that need a score."""
        similarities, starts = prediction.similarities, self._starts
        alike = np.array([prediction.cosines, similarities.second, similarities.terms]).take(self._rows, 2)
        cosines, (nearest, by_second, by_terms) = alike[0], np.maximum.reduceat(alike, starts, 2)
        closeness = np.exp(20 * (cosines - nearest.repeat(self._sizes, 1)))
        total, negated, weight = np.add.reduceat([cosines, closeness * self._negated, closeness], starts, 2)
        features = {
            "nearest": nearest,
            "nearest by second vector": by_second,
            "nearest by terms": by_terms,
            "nearest over typical": nearest - typical_nearest,
            "mean cosine": total / self._sizes,
            "distance ratio": distance_ratios(readings, self._centres, background),
            "name cosine": prediction.name_cosines,
            "nearest is negated": negated / weight,
            "length over the class's": _log_length(readings)[:, None] - self._lengths,
            "unlike commands": readings.tags[:, HYPOTHETICAL, None] * self._only_commands,
        }
        return filled(self._fixed.repeat(len(nearest), 0), features)


def filled(pairs: Floats, features: Mapping[str, Array]) -> Floats:
    """The same array, with these features written into it."""
    for name, values in features.items():
        pairs[..., _PLACES[name]] = values
    return pairs


def distance_ratios(queries: TextFeatures, centres: Floats, background: Floats) -> Floats:
    """[n_query, n_class]: the log of the distance to a class's centre over that to the nearest background.

    A ratio means the same under an encoder whose cosines are all high.
    """
    nearest = np.partition(by_row(queries.vectors, background.T), -NEIGHBOURS)[:, -NEIGHBOURS:]
    cosines = np.concatenate([nearest.mean(1, keepdims=True), by_row(queries.vectors, centres.T)], 1)
    distances = np.log(1 + LEAST_DISTANCE - queries.known_share[:, None] * cosines)
    return np.asarray(distances[:, 1:] - distances[:, :1])


def _log_length(texts: TextFeatures) -> Floats:
    return np.asarray(np.log(texts.n_token.clip(max=LONG_TEXT)))
