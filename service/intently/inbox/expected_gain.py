"""Which queries' labels would teach most: each next one leaves the least variance where there is doubt."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from intently.inbox.grouping import Vectors
from intently_models.engine import ProjectIndex
from intently_models.scoring import ridge

MOST_CANDIDATES = 1500
MOST_EXAMPLES = 1500
NEIGHBOURS = 8
NONE_OF_THESE = 0.5  # it rivals the nearest class with this cosine
MARGIN_SHARPNESS, SCOPE_SHARPNESS = 15.0, 20.0
# Out of scope is likely below these shares of the pile's median cosine with a class, and with neighbours.
LEAST_CLOSENESS, LEAST_DENSITY = 0.68, 0.78


def by_expected_gain(
    index: ProjectIndex, vectors: Vectors, counts: Sequence[int], first: Sequence[int], limit: int
) -> list[int]:
    """Places among the queries. Those in `first` come first, and are taken as labelled after that."""
    if not len(vectors):
        return []
    closeness, margins, examples = _against_classes(index, vectors)
    in_scope = _typical(closeness, LEAST_CLOSENESS) * _typical(_density(vectors), LEAST_DENSITY)
    doubts = in_scope * np.exp(-MARGIN_SHARPNESS * margins) * (1 + np.log(counts, dtype=np.float32))
    order = dict.fromkeys([*first, *np.argsort(-doubts, kind="stable").tolist()])
    kept = list(order)[: max(MOST_CANDIDATES, limit)]
    spec = index.model.runtime.manifest.ridge
    covariance = ridge.covariance(vectors[kept], examples, spec)
    chosen = _greedy(covariance, spec.ridge, doubts[kept], in_scope[kept], len(first), limit)
    return [kept[place] for place in chosen]


def _against_classes(index: ProjectIndex, vectors: Vectors) -> tuple[Vectors, Vectors, Vectors]:
    """Each query's cosine with its nearest class and that one's lead, and examples of such classes."""
    with index.lock.gen_rlock():
        hits = [index.centres.search(vector, 2) for vector in vectors]
        nearby = [index.classes[key] for key in dict.fromkeys(key for own in hits for key, _ in own)]
    cosines = np.array([[*(score for _, score in own), 0, 0][:2] for own in hits], np.float32)
    each = max(1, MOST_EXAMPLES // max(1, len(nearby)))
    examples = [one.vectors[-each:] for one in nearby[:MOST_EXAMPLES]]
    leads = (cosines[:, 0] - cosines[:, 1].clip(NONE_OF_THESE)).clip(0)
    return cosines[:, 0], leads, np.concatenate([vectors[:0], *examples])


def _density(vectors: Vectors) -> Vectors:
    count = min(NEIGHBOURS + 1, len(vectors))  # with the query itself
    nearest = np.partition(vectors @ vectors.T, -count)[:, -count:]
    return np.asarray((nearest.sum(1) - 1) / max(1, count - 1))


def _typical(values: Vectors, least: float) -> Vectors:
    return np.asarray(1 / (1 + np.exp(SCOPE_SHARPNESS * (least * np.median(values) - values))))


def _greedy(
    covariance: Vectors, noise: float, doubts: Vectors, in_scope: Vectors, given: int, limit: int
) -> list[int]:
    chosen: list[int] = []
    is_free: NDArray[np.bool_] = np.ones(len(covariance), bool)
    for turn in range(min(limit, len(covariance))):
        variances = covariance.diagonal() + noise
        gains = in_scope * (covariance**2 @ doubts) / variances
        best = turn if turn < given else int(np.where(is_free, gains, -1).argmax())
        chosen.append(best)
        is_free[best] = False
        covariance = covariance - np.outer(covariance[best] / variances[best], covariance[best])
    return chosen
