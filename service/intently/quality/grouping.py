"""Average-linkage clustering that needs no matrix of all the pairs.

The mean cosine between two groups' members is the product of their mean vectors, so a group is one row.
Groups that are each other's nearest are sure to merge, so a round merges all such pairs at once.
"""

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]

BLOCK = 512
# Nearly a tie counts as one. Otherwise a thousand copies of a template would take a thousand rounds.
TIE = 0.005
MAX_ROUNDS = 100


def group(vectors: Vectors, likeness: float, tie: float = TIE) -> list[list[int]]:
    """The rows of each group. Two groups merge while their members' mean cosine is at least `likeness`."""
    from scipy.sparse import coo_array, csgraph  # slow to import, and no query needs it

    finished: list[list[int]] = []
    members = [[row] for row in range(len(vectors))]
    sums = vectors
    for _ in range(MAX_ROUNDS):
        if len(members) < 2:
            break
        sizes = np.array([[len(rows)] for rows in members])
        nearest, best = _nearest(np.divide(sums, sizes, dtype=np.float32))
        [joining] = np.nonzero((best >= likeness) & (best >= best[nearest] - tie - 1e-6))
        links = coo_array((np.ones(len(joining)), (joining, nearest[joining])), (len(members),) * 2)
        count, places = csgraph.connected_components(links, directed=False)

        merged: list[list[int]] = [[] for _ in range(count)]
        for place, rows in zip(places.tolist(), members, strict=True):
            merged[place] += rows
        sums = coo_array((np.ones(len(places), np.float32), (places, np.arange(len(places))))) @ sums
        # Merging never brings a group nearer than its nearest part was, so the lonely ones are done.
        growing = np.bincount(places, best >= likeness) > 0
        finished += [rows for rows, grows in zip(merged, growing, strict=True) if not grows]
        members, sums = [rows for rows, grows in zip(merged, growing, strict=True) if grows], sums[growing]
    return finished + members


def _nearest(means: Vectors) -> tuple[NDArray[np.intp], Vectors]:
    nearest, best = np.empty(len(means), np.intp), np.empty(len(means), np.float32)
    for start in range(0, len(means), BLOCK):
        products = means[start : start + BLOCK] @ means.T
        rows = np.arange(len(products))
        products[rows, start + rows] = -np.inf
        nearest[start + rows] = columns = products.argmax(axis=1)
        best[start + rows] = products[rows, columns]
    return nearest, best
