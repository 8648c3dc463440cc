from types import ModuleType
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Halves = NDArray[np.float16]  # as vectors are stored

Array: TypeAlias = Any
"""A NumPy array or a torch tensor. A function that takes either also takes its library, as `xp`."""


def sigmoid(logits: Array, xp: ModuleType = np) -> Array:
    """By tanh, which cannot overflow."""
    return (1 + xp.tanh(logits / 2)) / 2


def by_row(rows: Floats, matrix: Floats) -> Floats:
    """Their product, a row at a time. In one product of matrices, a row's last bits depend on the others."""
    return (rows[:, None] @ matrix)[:, 0]


def unit_rows(vectors: Floats) -> Floats:
    """Each of length 1. A row of zeros stays so."""
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-6), np.float32)
