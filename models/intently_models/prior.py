"""The prior: kernel ridge regression from the shortlist's texts to their classes."""

import numpy as np
from numpy.typing import NDArray

from intently_models.encoding import Floats, Heads
from intently_models.manifest import PriorSpec


def features(heads: Heads, spec: PriorSpec) -> Floats:
    """Vectors of length 1 whose products are the texts' similarities, in meaning and in spelling.

    Where the encoder cannot read a text, its spelling stands in: two texts of unknown tokens have the
    same vector, and are not alike for that.
    """
    meaning = ((1 - spec.spelling_weight) * heads.legibility**2)[:, None]
    return np.hstack([heads.vectors * np.sqrt(meaning), heads.spellings * np.sqrt(1 - meaning)])


def kernel(similarities: Floats, spec: PriorSpec) -> Floats:
    values: Floats = np.exp(spec.sharpness * (similarities - 1))
    return values


def example_weights(to_queries: Floats, among_support: Floats, spec: PriorSpec) -> Floats:
    """(k(S, S) + ridge I)⁻¹ k(S, q), from kernel values. A class's prior is the sum over its texts."""
    regularised = among_support + spec.ridge * np.eye(len(among_support), dtype=np.float32)
    return np.linalg.solve(regularised, to_queries).astype(np.float32, copy=False)


def solve(similarities: Floats, sizes: NDArray[np.int64], spec: PriorSpec) -> tuple[Floats, float]:
    """Each text's weight, and how much of the query they account for together.

    `similarities` has the query first, and then the texts of classes of these `sizes`.
    """
    if spec.centre_pull:
        similarities = _towards_centres(similarities, sizes, spec.centre_pull)
    values = kernel(similarities, spec)
    weights = example_weights(values[0, 1:], values[1:, 1:], spec)
    return weights, float(weights @ values[0, 1:])


def _towards_centres(similarities: Floats, sizes: NDArray[np.int64], pull: float) -> Floats:
    """With each text moved towards its class's centre, which plays down what it alone says."""
    owners = np.arange(len(sizes) + 1).repeat([1, *sizes])
    kin = (owners[:, None] == owners).astype(np.float32)
    sum_lengths = np.sqrt((kin @ (kin * similarities).sum(1)).clip(1e-6))
    move = np.eye(len(kin), dtype=np.float32) + kin * (pull / sum_lengths)
    moved = move @ similarities @ move.T
    lengths = np.sqrt(moved.diagonal().clip(1e-6))
    return np.asarray(moved / lengths / lengths[:, None])
