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
        self.kept: dict[str, Encoding] = {}

    def vectors(self, texts: Sequence[str]) -> Halves:
        found = self._keep(texts)
        rows = [found[text].vector for text in texts]
        return np.array(rows, np.float16).reshape(-1, self._runtime.dimension)

    def load(self, texts: Sequence[str]) -> dict[str, Encoding]:
        return self._keep(texts)

    def _keep(self, texts: Sequence[str]) -> dict[str, Encoding]:
        self.kept.update(found := self._find_or_encode(texts))
        return found

    def _find_or_encode(self, texts: Sequence[str]) -> dict[str, Encoding]:
        found = {text: encoding for text in texts if (encoding := self.kept.get(text))}
        if absent := [text for text in dict.fromkeys(texts) if text not in found]:
            found.update(zip(absent, self._runtime.encode(absent), strict=True))
        return found
