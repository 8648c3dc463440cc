"""What is computed once for a text, and the bytes that it is stored as."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from intently_models.reading import Reading
from intently_models.spelling import SPELLING_WIDTH, spelling_vector

Floats = NDArray[np.float32]

# `states` is a head, then the matcher's sentence vector, then one row for each token.
_HEAD = np.dtype(
    [("truncated", "?"), ("legibility", "<f4"), ("norm", "<f4"), ("spelling", "i1", SPELLING_WIDTH)]
)
_HEAD_NUMBERS = struct.Struct("<?ff")


@dataclass(frozen=True, slots=True, eq=False)
class Encoding:
    text: str
    vector: Floats  # the mean of the encoder's states, of length 1
    states: bytes

    @property
    def vector_bytes(self) -> bytes:
        return self.vector.astype("<f2").tobytes()

    @property
    def truncated(self) -> bool:
        return bool(self.states[0])

    @property
    def nbytes(self) -> int:
        return len(self.text) + self.vector.nbytes + len(self.states) + 300  # Python's objects


class Heads(NamedTuple):
    """Of several texts at once."""

    vectors: Floats
    spellings: Floats  # of length 1
    legibility: Floats
    norms: Floats  # of the mean state: small where a text's tokens do not agree on a meaning


def stack_vectors(blobs: Sequence[bytes]) -> Floats:
    """[n, dimension] from the `vector_bytes` of one or more texts."""
    return np.frombuffer(b"".join(blobs), "<f2").reshape(len(blobs), -1).astype(np.float32)


def stack_heads(encodings: Sequence[Encoding]) -> Heads:
    heads = np.frombuffer(b"".join([one.states[: _HEAD.itemsize] for one in encodings]), _HEAD)
    vectors = np.frombuffer(b"".join([one.vector.data for one in encodings]), np.float32)
    spellings = heads["spelling"].astype(np.float32)
    spellings /= np.sqrt(np.einsum("ij,ij->i", spellings, spellings).clip(1))[:, None]
    return Heads(vectors.reshape(len(heads), -1), spellings, heads["legibility"], heads["norm"])


class StateFormat:
    """Packs a matcher's states: the sentence vector in half precision, and tokens in a byte a number."""

    def __init__(self, token_width: int, sentence_width: int) -> None:
        self._row = np.dtype([("scale", "<f4"), ("values", "i1", (token_width,))])
        self._tokens_start = _HEAD.itemsize + 2 * sentence_width

    def pack(self, text: str, reading: Reading, mean: Floats, sentence: Floats, tokens: Floats) -> Encoding:
        """Rounded as stored, so that a text scores the same before and after a restart."""
        norm = float(np.sqrt(mean @ mean)) or 1.0
        rows = np.empty(len(tokens), self._row)
        rows["scale"] = scales = np.abs(tokens).max(1).clip(1e-12) / 127
        rows["values"] = np.rint(tokens / scales[:, None])
        parts = [
            _HEAD_NUMBERS.pack(reading.truncated, reading.legibility, norm),
            spelling_vector(reading.seen).tobytes(),
            sentence.astype("<f2").tobytes(),
            rows.tobytes(),
        ]
        return Encoding(text, (mean / norm).astype(np.float16).astype(np.float32), b"".join(parts))

    def sentences(self, encodings: Sequence[Encoding]) -> Floats:
        return stack_vectors([one.states[_HEAD.itemsize : self._tokens_start] for one in encodings])

    def count_tokens(self, encoding: Encoding) -> int:
        return (len(encoding.states) - self._tokens_start) // self._row.itemsize

    def tokens(self, encodings: Sequence[Encoding]) -> tuple[Floats, list[int]]:
        """All the texts' tokens end to end, and each text's length."""
        blobs = [one.states[self._tokens_start :] for one in encodings]
        rows = np.frombuffer(b"".join(blobs), self._row)
        tokens = rows["values"].astype(np.float32)
        tokens *= rows["scale"][:, None]
        return tokens, [len(blob) // self._row.itemsize for blob in blobs]
