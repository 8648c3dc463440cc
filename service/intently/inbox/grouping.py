"""Average-linkage clustering that needs no matrix of all the pairs.

The mean cosine between two groups' members is the product of their mean vectors, so a group is one row.
Groups that are each other's nearest are sure to merge, so a round merges all such pairs at once.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
Labels = NDArray[np.intp]

BLOCK = 512
BLOCK_ROWS = 700
# Nearly a tie counts as one. Otherwise a thousand copies of a template would take a thousand rounds.
TIE = 0.005
MAX_ROUNDS = 100


def group_in_blocks(vectors: Vectors, likeness: float) -> list[list[int]]:
    """As `group`, at a cost in step with the rows: blocks of like rows first, then their larger groups."""
    if len(vectors) <= 2 * BLOCK_ROWS:
        return group(vectors, likeness)
    groups = [block[rows].tolist() for block in _blocks(vectors) for rows in group(vectors[block], likeness)]
    groups.sort(key=len, reverse=True)
    largest = [rows for rows in groups[: 2 * BLOCK_ROWS] if len(rows) > 1]
    means = np.array([vectors[rows].mean(0) for rows in largest], np.float32)
    joined = [[row for place in places for row in largest[place]] for places in group(means, likeness)]
    return joined + groups[len(largest) :]


def most_typical_first(vectors: Vectors, rows: list[int]) -> list[int]:
    if len(rows) < 3:
        return sorted(rows)
    own = vectors[rows]
    return [rows[place] for place in (-own @ own.mean(axis=0)).argsort(kind="stable")]


def _blocks(vectors: Vectors) -> Iterator[NDArray[np.intp]]:
    """By cutting in two along the direction of most variance, again and again."""
    pending = [np.arange(len(vectors))]
    while pending:
        rows = pending.pop()
        if len(rows) <= BLOCK_ROWS:
            yield rows
            continue
        sample = vectors[rows[:: 1 + len(rows) // 500]]
        sample = sample - sample.mean(0)
        direction = sample[0]
        for _ in range(8):
            direction = sample.T @ (sample @ direction)
            direction /= np.linalg.norm(direction) + 1e-9
        order = rows[(vectors[rows] @ direction).argsort(kind="stable")]
        pending += np.array_split(order, 2)


def group(vectors: Vectors, likeness: float, tie: float = TIE) -> list[list[int]]:
    """The rows of each group. Two groups merge while their members' mean cosine is at least `likeness`."""
    finished: list[list[int]] = []
    members = [[row] for row in range(len(vectors))]
    sums = vectors
    for _ in range(MAX_ROUNDS):
        if len(members) < 2:
            break
        sizes = np.array([[len(rows)] for rows in members])
        nearest, best = _nearest(np.divide(sums, sizes, dtype=np.float32))
        joins = (best >= likeness) & (best >= best[nearest] - tie - 1e-6)
        places = components(np.where(joins, nearest, np.arange(len(members))))

        merged: list[list[int]] = [[] for _ in range(places.max() + 1)]
        for place, rows in zip(places.tolist(), members, strict=True):
            merged[place] += rows
        sums = sums_by_label(sums, places)
        # Merging never brings a group nearer than its nearest part was, so the lonely ones are done.
        growing = np.bincount(places, best >= likeness) > 0
        finished += [rows for rows, grows in zip(merged, growing, strict=True) if not grows]
        members, sums = [rows for rows, grows in zip(merged, growing, strict=True) if grows], sums[growing]
    return finished + members


def components(links: NDArray[np.intp]) -> Labels:
    """Each row links to one row. Connected rows share a label; labels count in the order of first rows."""
    least = np.arange(len(links))
    for _ in range(len(links).bit_length()):  # each round doubles a walk's steps, until it has gone round
        least, links = np.minimum(least, least[links]), links[links]
    _, firsts, labels = np.unique(least[links], return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[labels]


def sums_by_label(vectors: Vectors, labels: Labels) -> Vectors:
    order = labels.argsort(kind="stable")
    return np.add.reduceat(vectors[order], np.searchsorted(labels[order], np.arange(labels.max() + 1)))


def _nearest(means: Vectors) -> tuple[NDArray[np.intp], Vectors]:
    nearest, best = np.empty(len(means), np.intp), np.empty(len(means), np.float32)
    for start in range(0, len(means), BLOCK):
        products = means[start : start + BLOCK] @ means.T
        rows = np.arange(len(products))
        products[rows, start + rows] = -np.inf
        nearest[start + rows] = columns = products.argmax(axis=1)
        best[start + rows] = products[rows, columns]
    return nearest, best
