"""Binary sketches of unit vectors: the share of bits in which two differ estimates their angle over pi.

Nothing is trained, so a vector's sketch does not depend on what else is indexed, or on when it came.
"""

import numpy as np
from numpy.typing import NDArray

_SIDE = 32
BITS = _SIDE * _SIDE
BYTES = BITS // 8
_BATCH = 256  # rows rotated at once: 1 MB, which stays in the processor's cache

_HADAMARD = np.where(
    np.bitwise_count(np.arange(_SIDE)[:, None] & np.arange(_SIDE)) % 2, np.float32(-1), np.float32(1)
)


class Sketcher:
    """Takes the signs after a fixed random rotation into 1,024 dimensions."""

    def __init__(self, dimension: int) -> None:
        rng = np.random.default_rng(0)
        self._folds = -(-dimension // BITS)
        sources = rng.permutation(self._folds * BITS)
        signs = rng.choice([-1, 1], len(sources))
        self._sources = sources % dimension
        self._signs = np.where(sources < dimension, signs, 0).astype(np.float32)
        self._second_signs = rng.choice([-1, 1], (_SIDE, _SIDE)).astype(np.float32)

    def sketch(self, vectors: NDArray[np.float32]) -> NDArray[np.uint8]:
        sketches = np.empty((len(vectors), BYTES), np.uint8)
        for start in range(0, len(vectors), _BATCH):
            scattered = vectors[start : start + _BATCH].take(self._sources, axis=1) * self._signs
            squares = scattered.reshape(-1, self._folds, _SIDE, _SIDE).sum(axis=1)
            # One round alone gives a narrow or sparse vector few distinct bits.
            rotated = _hadamard(_hadamard(squares) * self._second_signs)
            sketches[start : start + _BATCH] = np.packbits(rotated.reshape(-1, BITS) > 0, axis=1)
        return sketches


def _hadamard(squares: NDArray[np.float32]) -> NDArray[np.float32]:
    """The transform of order 1,024 is that of order 32, down the columns and then along the rows."""
    return _HADAMARD @ squares @ _HADAMARD
