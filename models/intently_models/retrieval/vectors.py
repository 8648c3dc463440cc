import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from types import ModuleType

import numpy as np
from numpy.typing import NDArray

from intently_models.retrieval.hits import Hits, best_hits

FLAT_LIMIT = 2048
_CODE_BYTES = 64
_HASHED_AT_ONCE = 1024
_MAX_RERANKED = 8192
_MARGIN = 3
_ROUNDING = 1e-5  # of a product of unit vectors, at most
_MAX_SPARE_ROWS = 1024
_BYTES_PER_ID = 100  # an entry in a dict, with its two integers

_may_load_faiss = True


def search_without_faiss() -> None:
    """For a process that trains or exports: its indexes search exactly, with NumPy.

    On macOS, FAISS and PyTorch each bring an OpenMP library, and a process that loads both can crash.
    """
    global _may_load_faiss
    _may_load_faiss = False


@cache
def _faiss() -> ModuleType:
    return import_module("faiss")


class VectorIndex:
    """Inner-product search over unit vectors, on one thread.

    Up to `FLAT_LIMIT` vectors it is flat. Beyond that, the Hamming distances between FAISS's LSH codes
    pick the likely rows, and only those are scored exactly. FAISS's kernels run on arrays kept here,
    because its index classes scan every vector to remove one.
    """

    def __init__(self, dimension: int) -> None:
        self.dimension = dimension
        self._uses_faiss = _may_load_faiss and bool(_faiss())  # loaded now, and not by the first query
        self._is_hashed = False  # until it outgrows the flat search
        self._rows: dict[int, int] = {}
        self._ids = np.empty(0, np.int64)
        self._vectors = np.empty((0, dimension), np.float32)
        self._codes = np.empty((0, _CODE_BYTES), np.uint8)
        self._columns = (self._ids, self._vectors, self._codes)

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in self._columns) + _BYTES_PER_ID * len(self)

    def upsert(self, ids: Sequence[int], vectors: NDArray[np.float32]) -> None:
        if len(ids) == 0:
            return
        vectors = _checked(vectors, (len(ids), self.dimension))
        self._make_room(len(self) + len(ids))
        rows = np.array([self._rows.setdefault(id_, len(self._rows)) for id_ in ids])
        self._ids[rows], self._vectors[rows] = ids, vectors
        if self._is_hashed:
            self._codes[rows] = _hash(vectors)
        elif self._uses_faiss and len(self) > FLAT_LIMIT:
            self._codes[: len(self)], self._is_hashed = _hash(self._vectors[: len(self)]), True

    def remove(self, ids: Iterable[int]) -> None:
        """Ignores ids that are not indexed."""
        for id_ in ids:
            row, last = self._rows.pop(id_, None), len(self._rows)
            if row is not None and row != last:
                self._rows[int(self._ids[last])] = row
                for column in self._columns:
                    column[row] = column[last]
        self._make_room(len(self))

    def vectors_of(self, ids: Iterable[int]) -> NDArray[np.float32]:
        return self._vectors[[self._rows[id_] for id_ in ids]]

    def search(self, vector: NDArray[np.float32], k: int, among: Collection[int] | None = None) -> Hits:
        vector = _checked(vector, (self.dimension,))
        if among is not None:
            rows = np.fromiter({self._rows[id_] for id_ in among if id_ in self._rows}, np.int64)
            if self._is_hashed and k < FLAT_LIMIT < len(rows):
                rows = rows[_likely_rows(self._hamming_distances(vector)[rows], k)]
        elif self._is_hashed and k < FLAT_LIMIT < len(self):
            rows = _likely_rows(self._hamming_distances(vector), k)
        else:
            rows = np.arange(len(self), dtype=np.int64)
        if self._uses_faiss and 0 < k < len(rows):
            scores = self._inner_products(vector, rows)
            rows = rows[scores >= np.partition(scores, -k)[-k] - _ROUNDING]
        # Scored by NumPy, pair by pair, so that the last bits depend neither on FAISS nor on a vector's row.
        return best_hits(self._ids[rows], np.vecdot(self._vectors[rows], vector), k)

    def _hamming_distances(self, vector: NDArray[np.float32]) -> NDArray[np.int32]:
        query, swig_ptr = _hash(vector[None]), _faiss().swig_ptr
        distances = np.empty(len(self), np.int32)
        _faiss().hammings(
            swig_ptr(query), swig_ptr(self._codes), 1, len(self), _CODE_BYTES, swig_ptr(distances)
        )
        return distances

    def _inner_products(self, vector: NDArray[np.float32], rows: NDArray[np.int64]) -> NDArray[np.float32]:
        scores, swig_ptr = np.empty(len(rows), np.float32), _faiss().swig_ptr
        pointers = swig_ptr(scores), swig_ptr(vector), swig_ptr(self._vectors), swig_ptr(rows)
        with _one_thread():
            _faiss().fvec_inner_products_by_idx(*pointers, self.dimension, 1, len(rows))
        return scores

    def _make_room(self, n_rows: int) -> None:
        spare = min(n_rows // 8, _MAX_SPARE_ROWS)
        if not n_rows <= len(self._ids) <= n_rows + 2 * spare:
            for column in self._columns:
                # realloc moves a large array's pages without copying them. No view of a column is ever kept.
                column.resize((n_rows + spare, *column.shape[1:]), refcheck=False)


@cache
def _rotation(dimension: int) -> NDArray[np.float32]:
    """Random, and fixed. Nothing is trained, so a code depends on its vector alone."""
    with _one_thread():
        hasher = _faiss().IndexLSH(dimension, 8 * _CODE_BYTES, True, False)
        return np.asarray(hasher.rrot.apply(np.eye(dimension, dtype=np.float32)))


def _hash(vectors: NDArray[np.float32]) -> NDArray[np.uint8]:
    """As FAISS's `sa_encode`, which is several times slower at packing the signs."""
    rotation = _rotation(vectors.shape[1])
    blocks = (vectors[start : start + _HASHED_AT_ONCE] for start in range(0, len(vectors), _HASHED_AT_ONCE))
    return np.concatenate([np.packbits(block @ rotation >= 0, axis=1) for block in blocks])


@contextmanager
def _one_thread() -> Iterator[None]:
    """Put back afterwards, since a program's own PyTorch reads the same setting."""
    threads = _faiss().omp_get_max_threads()
    _faiss().omp_set_num_threads(1)
    try:
        yield
    finally:
        _faiss().omp_set_num_threads(threads)


def _likely_rows(distances: NDArray[np.int32], k: int) -> NDArray[np.intp]:
    """Where the distance is too near the k-th to tell: a count of d bits is uncertain by about sqrt(d).

    The cut is made at a distance, never within a tie, where the order of the rows would decide.
    """
    # Each of k + 1 blocks has a row this near, so most rows need not be counted.
    bound = distances[: len(distances) // (k + 1) * (k + 1)].reshape(k + 1, -1).min(1).max()
    rows = np.flatnonzero(distances <= _with_margin(bound))
    near = distances[rows]
    kth, furthest = np.bincount(near).cumsum().searchsorted([k, _MAX_RERANKED], "right").tolist()
    return rows[near <= min(furthest, _with_margin(kth))]


def _with_margin(distance: int) -> int:
    return int(distance + _MARGIN * math.sqrt(distance + 1))


def _checked(vectors: NDArray[np.float32], shape: tuple[int, ...]) -> NDArray[np.float32]:
    """FAISS is handed bare pointers, and trusts their type, layout and length."""
    if vectors.shape != shape:
        raise ValueError(f"Expected vectors of shape {shape}, not {vectors.shape}.")
    if not np.isfinite(vectors).all():
        raise ValueError("A vector holds NaN or infinity.")
    return np.ascontiguousarray(vectors, np.float32)
