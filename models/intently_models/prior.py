"""The prior: kernel ridge regression from the shortlist's texts to their classes."""

import numpy as np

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
