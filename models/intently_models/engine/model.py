"""The model that an index is built with, and where the encodings of its texts come from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from intently_models.arrays import Halves
from intently_models.runtime import Encoding, Runtime


@dataclass(frozen=True, eq=False)
class Model:
    """A loaded model, under the id that answers name it by."""

    id: str
    runtime: Runtime


class EncodingSource(Protocol):
    """One project's texts under one model. It encodes whatever it lacks."""

    def vectors(self, texts: Sequence[str]) -> Halves:
        """[n_text, dimension], for the index."""
        ...

    def load(self, texts: Sequence[str]) -> Mapping[str, Encoding]:
        """The whole encodings of the few texts that one query needs."""
        ...


class MemoryEncodings:
    """An `EncodingSource` that keeps every text that it has encoded."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._encodings: dict[str, Encoding] = {}

    def vectors(self, texts: Sequence[str]) -> Halves:
        found = self.load(texts)
        return np.array([found[text].vector for text in texts], np.float16).reshape(
            -1, self._runtime.dimension
        )

    def load(self, texts: Sequence[str]) -> dict[str, Encoding]:
        new = [text for text in dict.fromkeys(texts) if text not in self._encodings]
        self._encodings.update(zip(new, self._runtime.encode(new), strict=True))
        return {text: self._encodings[text] for text in texts}
