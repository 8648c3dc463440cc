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


def similarities(texts: TextFeatures, spec: PriorSpec) -> Floats:
    """[n_text, n_text]: the products of the texts' `features`, which need not be made for that."""
    meaning, spelling = _shares(texts, spec)
    return texts.vectors @ texts.vectors.T * (meaning * meaning.T) + texts.spellings @ texts.spellings.T * (
        spelling * spelling.T
    )


def features(texts: TextFeatures, spec: PriorSpec) -> Floats:
    """Rows of length 1, whose products are similarities in meaning and in spelling.

    Where the encoder cannot read a text, its spelling counts instead: two texts of unknown tokens have the
    same vector, and are not alike for that.
    """
    meaning, spelling = _shares(texts, spec)
    return np.hstack([texts.vectors * meaning, texts.spellings * spelling])


def _shares(texts: TextFeatures, spec: PriorSpec) -> tuple[Floats, Floats]:
    meaning = ((1 - spec.spelling_weight) * texts.legibility**2)[:, None]
    return np.sqrt(meaning), np.sqrt(1 - meaning)


def solve(similarity: Array, one_hot: Array, spec: PriorSpec, xp: ModuleType = np) -> Prior:
    """k(q, S) (k(S, S) + ridge I)⁻¹ Y.

    `similarity` is square, with the queries first and then the texts. `one_hot` is [n_text, n_way].
    """
    n_query = len(similarity) - len(one_hot)
    to_texts, among_texts = similarity[:n_query, n_query:], similarity[n_query:, n_query:]
    if spec.centre_pull:
        move = _towards_centres(among_texts, one_hot, spec.centre_pull, xp)
        among_texts = move @ among_texts @ move.T
        lengths = _root(among_texts.diagonal())
        among_texts = among_texts / lengths / lengths[:, None]
        to_texts = to_texts @ move.T / lengths / _root(similarity.diagonal()[:n_query, None])
    kernel = _kernel(to_texts, spec, xp)
    weights = xp.linalg.solve(_regularised(among_texts, spec, xp), kernel.T).T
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
    return _kernel(among_texts, spec, xp) + spec.ridge * _identity(among_texts, xp)


def _towards_centres(among_texts: Array, one_hot: Array, pull: float, xp: ModuleType) -> Array:
    """The matrix that adds its class's centre to each text, which plays down what the text alone says."""
    same_class = one_hot @ one_hot.T
    sum_lengths = _root(same_class @ (same_class * among_texts).sum(1))
    return _identity(among_texts, xp) + same_class * (pull / sum_lengths)


def _identity(like: Array, xp: ModuleType) -> Array:
    return xp.eye(len(like), dtype=like.dtype, device=like.device)


def _root(squares: Array) -> Array:
    return squares.clip(1e-6) ** 0.5
