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
        to_texts = to_texts / _root(similarity.diagonal()[:n_query, None])
    return predict(to_texts, among_texts, one_hot, spec, xp)


def predict(
    to_texts: Array, among_texts: Array, one_hot: Array, spec: PriorSpec, xp: ModuleType = np
) -> Prior:
    """As `solve`, for queries too many to compare with one another. `to_texts` is [n_query, n_text]."""
    if spec.centre_pull:
        to_texts, among_texts = _towards_centres(to_texts, among_texts, one_hot, spec.centre_pull)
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
    identity = xp.eye(len(among_texts), dtype=among_texts.dtype, device=among_texts.device)
    return _kernel(among_texts, spec, xp) + spec.ridge * identity


def _towards_centres(to_texts: Array, among_texts: Array, one_hot: Array, pull: float) -> tuple[Array, Array]:
    """The similarities once its class's centre is added to each text, which plays down what it alone says."""
    to_sums = among_texts @ one_hot
    among_sums = one_hot.T @ to_sums
    shares = one_hot * (pull / _root(among_sums.diagonal()))  # of each class's sum, added to each text
    half = (to_sums + shares @ among_sums / 2) @ shares.T
    among_texts = among_texts + half + half.T
    scales = 1 / _root(among_texts.diagonal())
    return (to_texts + to_texts @ one_hot @ shares.T) * scales, among_texts * scales * scales[:, None]


def _root(squares: Array) -> Array:
    return squares.clip(1e-6) ** 0.5
