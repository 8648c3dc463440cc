"""The prior: kernel ridge regression from the shortlist's texts to their classes.

`xp` is NumPy when serving, and torch where a loss needs the gradient.
"""

from types import ModuleType
from typing import NamedTuple

import numpy as np

from intently_models.arrays import Array, Floats
from intently_models.artifact.manifest import PriorSpec


class TextFeatures(NamedTuple):
    """What the prior and the signals read of each of several texts."""

    vectors: Floats  # [n_text, dimension], of length 1
    spellings: Floats  # [n_text, SPELLING_WIDTH], of length 1
    legibility: Floats
    norms: Floats  # of the mean state: small where a text's tokens do not agree on a meaning


class Prior(NamedTuple):
    scores: Array  # [n_query, n_way]
    explained: Array  # [n_query]: how much of the query the texts account for together


def features(texts: TextFeatures, spec: PriorSpec) -> Floats:
    """Rows of length 1, whose products are similarities in meaning and in spelling.

    Where the encoder cannot read a text, its spelling counts instead: two texts of unknown tokens have the
    same vector, and are not alike for that.
    """
    meaning = meaning_share(texts.legibility, spec)[:, None]
    return np.concatenate([texts.vectors * np.sqrt(meaning), texts.spellings * np.sqrt(1 - meaning)], 1)


def meaning_share(legibility: Array, spec: PriorSpec) -> Array:
    return (1 - spec.spelling_weight) * legibility**2


def pulled(texts: Array, class_sums: Array, spec: PriorSpec) -> Array:
    """Each text moved towards its class's centre, which plays down what the text alone says."""
    return _unit(texts + spec.centre_pull * _unit(class_sums)) if spec.centre_pull else texts


def predict(queries: Array, texts: Array, one_hot: Array, spec: PriorSpec, xp: ModuleType = np) -> Prior:
    """From the `features` of both. `one_hot` is [n_text, n_way]."""
    return solve(queries, pulled(texts, one_hot @ (one_hot.T @ texts), spec), one_hot, spec, xp)


def solve(queries: Array, texts: Array, one_hot: Array, spec: PriorSpec, xp: ModuleType = np) -> Prior:
    """k(q, S) (k(S, S) + ridge I)⁻¹ Y, for texts that are `pulled` already."""
    kernel = _kernel(queries @ texts.T, spec, xp)
    weights = xp.linalg.solve(_regularised(texts @ texts.T, spec, xp), kernel.T).T
    return Prior(weights @ one_hot, (weights * kernel).sum(1))


def leave_one_out(similarity: Array, one_hot: Array, spec: PriorSpec, xp: ModuleType = np) -> Array:
    """Each text's scores from all the others, [n_text, n_way]. The closed form allows no `centre_pull`."""
    inverse = xp.linalg.inv(_regularised(similarity, spec, xp))
    return one_hot - inverse @ one_hot / inverse.diagonal()[:, None]


def covariance(queries: Floats, texts: Floats, spec: PriorSpec) -> Floats:
    """[n_query, n_query]: what the texts leave unknown of the queries' scores, as a Gaussian process."""
    to_texts = _kernel(queries @ texts.T, spec, np)
    explained = to_texts @ np.linalg.solve(_regularised(texts @ texts.T, spec, np), to_texts.T)
    return np.asarray(_kernel(queries @ queries.T, spec, np) - explained)


def _kernel(similarity: Array, spec: PriorSpec, xp: ModuleType) -> Array:
    return xp.exp(spec.sharpness * (similarity - 1))


def _regularised(among_texts: Array, spec: PriorSpec, xp: ModuleType) -> Array:
    identity = xp.eye(len(among_texts), dtype=among_texts.dtype, device=among_texts.device)
    return _kernel(among_texts, spec, xp) + spec.ridge * identity


def _unit(rows: Array) -> Array:
    return rows * ((rows * rows).sum(1)[:, None] + 1e-12) ** -0.5
