"""What is computed once for a text, and the bytes that it is stored as."""

import math
import struct
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from operator import mul
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from intently_models.arrays import Floats, Halves
from intently_models.scoring.prior import TextFeatures
from intently_models.text.spelling import SPELLING_WIDTH, spelling_vector
from intently_models.text.tags import DECLINES, EXCESS, RELEVANT
from intently_models.text.tokenization import TokenizedText

# `states` is a header, the matcher's sentence vector, any tags of the text, any vector of the matcher's own
# encoder (zeros until it is made), and one row for each token.
_HEADER = np.dtype(
    [("truncated", "?"), ("legibility", "<f4"), ("norm", "<f4"), ("spelling", "i1", SPELLING_WIDTH)]
)
_HEADER_NUMBERS = struct.Struct("<?ff")


_TAGS = struct.Struct("<eee")
LEADING_TOKENS = 5  # a text has a tag if so many of its tokens do


class Tags(NamedTuple):
    """The tagger's probabilities for a text. A model without one takes every text for a plain request."""

    relevant: float = 1.0
    declines: float = 0.0
    excess: float = 0.0

    @classmethod
    def of(cls, token_tags: Floats) -> "Tags":
        if not len(token_tags):
            return cls()
        # On so few numbers, Python is several times quicker than NumPy.
        columns = token_tags.T.tolist()
        gated = columns[RELEVANT], *(map(mul, columns[RELEVANT], columns[tag]) for tag in (DECLINES, EXCESS))
        means = (fmean(sorted(values)[-LEADING_TOKENS:]) for values in gated)
        return cls(*_TAGS.unpack(_TAGS.pack(*means)))


@dataclass(frozen=True, slots=True, eq=False)
class Encoding:
    text: str
    vector: Floats  # the mean of the encoder's states, of length 1
    states: bytes
    tags: Tags = Tags()  # noqa: RUF009 (it is immutable)
    token_tags: Floats | None = None  # [n_token, N_TAG], which is not stored
    source: str | None = None  # what the encoder read, with typos corrected; not stored either

    @property
    def vector_bytes(self) -> bytes:
        return self.vector.astype("<f2").tobytes()

    @property
    def truncated(self) -> bool:
        return bool(self.states[0])

    def standing_for(self, text: str, *, truncated: bool) -> "Encoding":
        """As the encoding of the longer text that it is a digest of."""
        return Encoding(
            text, self.vector, bytes([truncated]) + self.states[1:], self.tags, source=self.source
        )

    @property
    def nbytes(self) -> int:
        return len(self.text) + self.vector.nbytes + len(self.states) + 300  # Python's objects


def stack_vectors(blobs: Sequence[bytes]) -> Floats:
    """[n, dimension] from the `vector_bytes` of one or more texts."""
    return stack_halves(blobs, len(blobs[0]) // 2).astype(np.float32)


def stack_halves(blobs: Collection[bytes], dimension: int) -> Halves:
    return np.frombuffer(b"".join(blobs), "<f2").reshape(len(blobs), dimension)


def stack_features(encodings: Sequence[Encoding]) -> TextFeatures:
    headers = np.frombuffer(b"".join([one.states[: _HEADER.itemsize] for one in encodings]), _HEADER)
    vectors = np.frombuffer(b"".join([one.vector.data for one in encodings]), np.float32)
    spellings = headers["spelling"].astype(np.float32)
    spellings *= np.maximum(np.vecdot(spellings, spellings), 1)[:, None] ** -0.5
    return TextFeatures(vectors.reshape(len(headers), -1), spellings, headers["legibility"], headers["norm"])


class StateFormat:
    """Packs a matcher's states: the sentence vector in half precision, and tokens in a byte a number."""

    def __init__(
        self, token_width: int, sentence_width: int, has_tags: bool = False, matcher_width: int = 0
    ) -> None:
        self._row = np.dtype([("scale", "<f4"), ("values", "i1", (token_width,))])
        self._tags_start = _HEADER.itemsize + 2 * sentence_width
        self._tags_end = self._tags_start + has_tags * _TAGS.size
        self._tokens_start = self._tags_end + matcher_width

    def pack(
        self,
        text: str,
        tokenized: TokenizedText,
        mean: Floats,
        sentence: Floats,
        tokens: Floats,
        token_tags: Floats | None = None,
    ) -> Encoding:
        """Rounded as stored, so that a text scores the same before and after a restart."""
        norm = math.sqrt(mean @ mean) or 1.0
        rows = np.empty(len(tokens), self._row)
        rows["scale"] = scales = np.abs(tokens).max(1, initial=1e-12) / 127
        rows["values"] = np.rint(tokens / scales[:, None])
        tags = Tags() if token_tags is None else Tags.of(token_tags)
        parts = [
            _HEADER_NUMBERS.pack(tokenized.truncated, tokenized.legibility, norm),
            spelling_vector(tokenized.seen).tobytes(),
            sentence.astype("<f2").tobytes(),
            b"" if token_tags is None else _TAGS.pack(*tags),
            bytes(self._tokens_start - self._tags_end),
            rows.tobytes(),
        ]
        vector = (mean / norm).astype(np.float16).astype(np.float32)
        return Encoding(text, vector, b"".join(parts), tags, token_tags, tokenized.source)

    def with_matcher_vector(self, encoding: Encoding, row: NDArray[np.int8]) -> Encoding:
        states = encoding.states[: self._tags_end] + row.tobytes() + encoding.states[self._tokens_start :]
        return replace(encoding, states=states, source=None)

    def matcher_vectors(self, encodings: Sequence[Encoding]) -> NDArray[np.int8]:
        blobs = [one.states[self._tags_end : self._tokens_start] for one in encodings]
        rows = np.frombuffer(bytearray().join(blobs), np.int8)
        return rows.reshape(len(blobs), self._tokens_start - self._tags_end)

    def restore(self, text: str, vector: bytes, states: bytes) -> Encoding:
        tags = states[self._tags_start : self._tags_end]
        widened = np.frombuffer(vector, "<f2").astype(np.float32)
        return Encoding(text, widened, states, Tags(*_TAGS.unpack(tags)) if tags else Tags())

    def sentences(self, encodings: Sequence[Encoding]) -> Floats:
        return stack_vectors([one.states[_HEADER.itemsize : self._tags_start] for one in encodings])

    def count_tokens(self, encoding: Encoding) -> int:
        return (len(encoding.states) - self._tokens_start) // self._row.itemsize

    def tokens(self, encodings: Sequence[Encoding]) -> tuple[Floats, list[int]]:
        """All the texts' tokens end to end, and each text's length."""
        blobs = [one.states[self._tokens_start :] for one in encodings]
        rows = np.frombuffer(b"".join(blobs), self._row)
        tokens = rows["values"].astype(np.float32)
        tokens *= rows["scale"][:, None]
        return tokens, [len(blob) // self._row.itemsize for blob in blobs]
