"""What is computed once for a text, and the bytes that it is stored as."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from intently_models.arrays import Floats, Halves
from intently_models.scoring.texts import TextFeatures
from intently_models.tags import N_TAG


@dataclass(frozen=True, slots=True, eq=False)
class Encoding:
    text: str
    vector: Floats  # the mean of the encoder's states, of length 1
    states: bytes  # a header, the terms, a row for each token that the matcher reads, and its own vector
    source: str = ""  # of a query: what the matcher's own encoder would read of it

    @property
    def vector_bytes(self) -> bytes:
        return self.vector.astype("<f2").tobytes()

    @property
    def nbytes(self) -> int:
        return len(self.text) + self.vector.nbytes + len(self.states) + 300  # Python's objects


def stack_vectors(blobs: Sequence[bytes]) -> Floats:
    """[n, dimension] from the `vector_bytes` of one or more texts."""
    return stack_halves(blobs, len(blobs[0]) // 2).astype(np.float32)


def stack_halves(blobs: Collection[bytes], dimension: int) -> Halves:
    return np.frombuffer(b"".join(blobs), "<f2").reshape(len(blobs), dimension)


class StateFormat:
    """Everything is rounded when it is made, so that a text scores the same before and after a restart."""

    def __init__(self, second_width: int, sentence_width: int, token_width: int, matcher_width: int) -> None:
        self._matcher_width = matcher_width
        self._header = np.dtype(
            [
                ("n_term", "<u4"),
                ("n_token", "<u4"),
                ("known_share", "<f4"),
                ("tags", "<f2", (N_TAG,)),
                ("second", "i1", (second_width,)),
                ("sentence", "<f2", (sentence_width,)),
            ]
        )
        self._row = np.dtype([("scale", "<f4"), ("values", "i1", (token_width,))])

    def pack(
        self,
        text: str,
        vectors: tuple[Floats, Floats],
        terms: NDArray[np.uint32],
        n_token: int,
        known_share: float,
        tags: Floats,
        for_matcher: tuple[Floats, Floats],
        source: str,
    ) -> Encoding:
        """The vector of the matcher's own encoder is left at zero."""
        (first, second), (sentence, tokens) = vectors, for_matcher
        header = np.array((len(terms), n_token, known_share, tags, _in_bytes(second), sentence), self._header)
        rows = np.empty(len(tokens), self._row)
        rows["scale"] = scales = np.abs(tokens).max(1, initial=1e-12) / 127
        rows["values"] = np.rint(tokens / scales[:, None])
        vector = (first / (np.sqrt(first @ first) or 1)).astype(np.float16).astype(np.float32)
        states = (
            header.tobytes() + terms.astype("<u4").tobytes() + rows.tobytes() + bytes(self._matcher_width)
        )
        return Encoding(text, vector, states, source)

    def with_matcher_vector(self, encoding: Encoding, vector: Floats) -> Encoding:
        states = encoding.states[: -self._matcher_width] + _in_bytes(vector).tobytes()
        return Encoding(encoding.text, encoding.vector, states)

    def matcher_vectors(self, encodings: Sequence[Encoding]) -> Floats:
        blob = b"".join(
            [encoding.states[len(encoding.states) - self._matcher_width :] for encoding in encodings]
        )
        return _of_length_one(np.frombuffer(blob, np.int8).reshape(len(encodings), self._matcher_width))

    def features(self, encodings: Sequence[Encoding]) -> TextFeatures:
        headers, start = self._headers(encodings), self._header.itemsize
        ends = (start + 4 * headers["n_term"]).tolist()
        terms = b"".join([one.states[start:end] for one, end in zip(encodings, ends, strict=True)])
        return TextFeatures(
            vectors=np.array([encoding.vector for encoding in encodings]),
            seconds=_of_length_one(headers["second"]),
            terms=np.frombuffer(terms, "<u4"),
            n_term=headers["n_term"].astype(np.int64),
            n_token=headers["n_token"].astype(np.float32),
            known_share=headers["known_share"],
            tags=headers["tags"].astype(np.float32),
        )

    def for_matcher(self, encodings: Sequence[Encoding]) -> tuple[Floats, Floats, list[int]]:
        """The sentence vectors, all the texts' tokens end to end, and each text's length."""
        headers = self._headers(encodings)
        starts = (self._header.itemsize + 4 * headers["n_term"]).tolist()
        blobs = [
            encoding.states[start : -self._matcher_width or None]
            for encoding, start in zip(encodings, starts, strict=True)
        ]
        rows = np.frombuffer(b"".join(blobs), self._row)
        tokens = rows["values"].astype(np.float32)
        tokens *= rows["scale"][:, None]
        return (
            headers["sentence"].astype(np.float32),
            tokens,
            [len(blob) // self._row.itemsize for blob in blobs],
        )

    def _headers(self, encodings: Sequence[Encoding]) -> NDArray[np.void]:
        size = self._header.itemsize
        return np.frombuffer(b"".join([encoding.states[:size] for encoding in encodings]), self._header)


def _in_bytes(vector: Floats) -> NDArray[np.int8]:
    return np.asarray(np.rint(vector * (127 / np.abs(vector).max(initial=1e-12))), np.int8)


def _of_length_one(rows: NDArray[np.int8]) -> Floats:
    vectors = rows.astype(np.float32)
    vectors *= np.maximum(np.vecdot(vectors, vectors), 1)[:, None] ** -0.5
    return vectors
