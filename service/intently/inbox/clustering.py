"""Sorting queries into intents, whose number need not be known.

Each vector is averaged with its nearest neighbours, which plays down its wording. Ward's method then gives a
partition for every number of groups, k-means tidies it, and the silhouette chooses among them.
"""

import numpy as np
from numpy.typing import NDArray

from intently.inbox.grouping import Labels, Vectors, components, sums_by_label
from intently_models.arrays import unit_rows

SAMPLE = 5000  # the groups are found among so many, and the other queries join the nearest
NEIGHBOURS = 10  # with itself
SMALLEST_MEAN_SIZE = 4
TRIED_COUNTS = 40
NEARLY_BEST = 0.98  # of the best silhouette: of such counts, the smallest is taken
ONE_INTENT = 0.55  # the mean cosine from which a pile that has no clear groups is one
CLEAR_GROUPS = 0.25
BLOCK = 2000


def cluster(vectors: Vectors, count: int | None = None) -> Labels:
    """Each row's group."""
    from fastcluster import ward  # it imports SciPy where that is installed, which is slow

    if len(vectors) < 3 or count == 1:
        return np.arange(len(vectors)) if (count or 1) > 1 else np.zeros(len(vectors), np.intp)
    rows = np.sort(np.random.default_rng(0).permutation(len(vectors))[: max(SAMPLE, count or 0)])
    centre = vectors.mean(0)
    sample = unit_rows(vectors[rows] - centre)
    neighbours = int(np.clip(len(sample) // (3 * count if count else 20), 1, NEIGHBOURS))
    smooth = _smoothed(sample, sample, neighbours)
    squares = (2 - 2 * smooth @ smooth.T)[np.triu(np.ones((len(smooth),) * 2, bool), 1)]
    tree = ward(np.sqrt(squares.clip(0), dtype=np.float64))

    def partition(groups: int) -> Labels:
        labels = _cut(tree, groups)
        for _ in range(3):
            moved = (smooth @ unit_rows(sums_by_label(smooth, labels)).T).argmax(1)
            if len(np.unique(moved)) <= labels.max():  # a group would be left empty
                break
            labels = moved
        return labels

    if count:
        labels = partition(count)
    else:
        most = int(np.clip(len(sample) // SMALLEST_MEAN_SIZE, 2, 500))
        tried = [
            partition(groups) for groups in np.unique(np.geomspace(2, most, TRIED_COUNTS).round().astype(int))
        ]
        scores = np.array([_silhouette(sample, one) for one in tried])
        if scores.max() < CLEAR_GROUPS and centre @ centre >= ONE_INTENT:
            return np.zeros(len(vectors), np.intp)
        labels = tried[int(np.argmax(scores >= scores.max() - (1 - NEARLY_BEST) * abs(scores.max())))]
    if len(rows) == len(vectors):
        return labels
    centres = unit_rows(sums_by_label(smooth, labels))
    blocks = (unit_rows(vectors[start : start + BLOCK] - centre) for start in range(0, len(vectors), BLOCK))
    return np.concatenate([(_smoothed(block, sample, neighbours) @ centres.T).argmax(1) for block in blocks])


def _cut(tree: NDArray[np.float64], groups: int) -> Labels:
    """At most so many. A row of the tree has two nodes and their distance, and is the next node itself."""
    size = len(tree) + 1
    merges = tree[tree[:, 2] <= np.append(0, tree[:, 2])[max(0, size - groups)], :2].astype(np.intp)
    parents = np.arange(size + len(merges))
    parents[merges] = parents[size:, None].copy()
    return components(parents)[:size]


def _smoothed(vectors: Vectors, among: Vectors, neighbours: int) -> Vectors:
    smooth = []
    for start in range(0, len(vectors), BLOCK):
        nearest = np.argpartition(vectors[start : start + BLOCK] @ among.T, -neighbours)[:, -neighbours:]
        smooth.append(among[nearest].sum(1))
    return unit_rows(np.concatenate(smooth))


def _silhouette(vectors: Vectors, labels: Labels) -> float:
    """By cosine, for which the mean distance to a group needs only the group's sum."""
    if not labels.any():
        return -1.0
    sizes, rows = np.bincount(labels), np.arange(len(labels))
    totals = vectors @ sums_by_label(vectors, labels).T
    within = 1 - (totals[rows, labels] - 1) / np.maximum(sizes[labels] - 1, 1)
    means = totals / sizes
    means[rows, labels] = -1
    nearest = 1 - means.max(1)
    return float(
        np.where(sizes[labels] > 1, (nearest - within) / np.maximum(within, nearest).clip(1e-6), 0).mean()
    )
