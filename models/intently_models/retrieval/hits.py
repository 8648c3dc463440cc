from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Hits = list[tuple[int, float]]
"""Ids with their scores, best first; the lower id wins a tie."""

_RANK_OFFSET = 60  # Cormack, Clarke and Buettcher's constant


def best_hits(ids: NDArray[np.int64], scores: NDArray[np.floating[Any]], k: int) -> Hits:
    if 0 < k < len(scores):
        (leaders,) = np.nonzero(scores >= np.partition(scores, -k)[-k])
        ids, scores = ids[leaders], scores[leaders]
    order = np.lexsort((ids, -scores))[:k]
    return list(zip(ids[order].tolist(), scores[order].tolist(), strict=True))


def fuse(rankings: Sequence[Hits], k: int) -> Hits:
    """Reciprocal rank fusion, which needs no common scale between cosines and BM25 scores."""
    scores: defaultdict[int, float] = defaultdict(float)
    for ranking in rankings:
        for rank, (id_, _) in enumerate(ranking, start=1):
            scores[id_] += 1 / (_RANK_OFFSET + rank)
    return sorted(scores.items(), key=lambda hit: (-hit[1], hit[0]))[:k]
