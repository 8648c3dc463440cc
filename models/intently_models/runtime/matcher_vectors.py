"""Sentence vectors from the matcher's own encoder. An example's is stored, and a query's made if needed."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from intently_models.arrays import Floats
from intently_models.artifact.manifest import MatcherEncoderSpec
from intently_models.packing import pack_passes
from intently_models.runtime.backend import Backend
from intently_models.runtime.encoding import Encoding, StateFormat
from intently_models.text.tokenization import TextReader


class MatcherVectors:
    def __init__(
        self,
        spec: MatcherEncoderSpec,
        tokenizer: Tokenizer,
        grid_step: int,
        backend: Backend,
        states: StateFormat,
    ) -> None:
        self._reader = TextReader(tokenizer, spec, spec.max_tokens)
        self._grid_step, self._backend, self._format = grid_step, backend, states

    def add_to(self, encodings: Sequence[Encoding]) -> list[Encoding]:
        return list(map(self._format.with_matcher_vector, encodings, self._stored_or_encoded(encodings)))

    def of(self, encodings: Sequence[Encoding]) -> Floats:
        """Rows of length 1."""
        return _unit(self._stored_or_encoded(encodings))

    def of_text(self, text: str) -> Floats:
        return np.asarray(_unit(self._encode([text]))[0])

    def _stored_or_encoded(self, encodings: Sequence[Encoding]) -> NDArray[np.int8]:
        rows = self._format.matcher_vectors(encodings)
        if absent := np.flatnonzero(~rows.any(1)).tolist():
            rows[absent] = self._encode(
                [encodings[place].source or encodings[place].text for place in absent]
            )
        return rows

    def _encode(self, texts: Sequence[str]) -> NDArray[np.int8]:
        """Rounded as stored, so that a text scores the same as a query and as an example."""
        means: dict[int, Floats] = {}
        for places, packing in pack_passes(
            [self._reader.read(text).tokens.ids for text in texts], self._grid_step
        ):
            means.update(zip(places, self._backend.encode_for_matcher(packing), strict=True))
        rows = np.array([means[place] for place in range(len(texts))])
        return np.asarray(np.rint(127 * rows / np.abs(rows).max(1, keepdims=True, initial=1e-12)), np.int8)


def _unit(rows: NDArray[np.int8]) -> Floats:
    vectors = rows.astype(np.float32)
    vectors *= np.maximum(np.vecdot(vectors, vectors), 1)[:, None] ** -0.5
    return vectors
