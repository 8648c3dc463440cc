"""The formulas of kernel ridge regression. `xp` is NumPy when serving, and torch where a loss needs them."""

from types import ModuleType

import numpy as np

from intently_models.arrays import Array
from intently_models.artifact.manifest import RidgeSpec


def vector_kernel(cosines: Array, spec: RidgeSpec, xp: ModuleType = np) -> Array:
    return xp.exp(spec.sharpness * (cosines - 1))


def regularised(kernel: Array, spec: RidgeSpec, xp: ModuleType = np) -> Array:
    """K + ridge I, for the kernel among the stored texts."""
    return kernel + spec.ridge * xp.eye(len(kernel), dtype=kernel.dtype, device=kernel.device)


def invert(kernel: Array, spec: RidgeSpec, xp: ModuleType = np) -> Array:
    return xp.linalg.inv(regularised(kernel, spec, xp))


def leave_one_out(inverse: Array, targets: Array) -> Array:
    """What the other texts predict of each text's targets, [n_text, n_class]."""
    return targets - inverse @ targets / inverse.diagonal()[:, None]


def predict(
    to_texts: Array, among_texts: Array, targets: Array, spec: RidgeSpec, xp: ModuleType = np
) -> Array:
    """[n_query, n_class], from cosines alone."""
    weights = invert(vector_kernel(among_texts, spec, xp), spec, xp) @ targets
    return vector_kernel(to_texts, spec, xp) @ weights


def covariance(queries: Array, texts: Array, spec: RidgeSpec) -> Array:
    """[n_query, n_query]: what the texts leave unknown of the queries' scores, as a Gaussian process."""
    to_texts = vector_kernel(queries @ texts.T, spec)
    explained = to_texts @ invert(vector_kernel(texts @ texts.T, spec), spec) @ to_texts.T
    return vector_kernel(queries @ queries.T, spec) - explained
