"""From the names in a text to their concepts, and to those concepts' weighted mean embedding."""

import hashlib
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, chain
from pathlib import Path

import numpy as np
import regex
from numpy.typing import NDArray
from pydantic import BaseModel, NonNegativeInt
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from intently_models.arrays import Floats
from intently_models.artifact.folder import KNOWLEDGE_NAMES, KNOWLEDGE_VECTORS
from intently_models.errors import ModelError

KNOWLEDGE_WIDTH = 100
MOST_WORDS = 32  # in a name
REMEMBERED_TEXTS = 10_000

# A script without spaces has a boundary after every character. A symbol is a word, so C++ is not C.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_WORD = regex.compile(rf"[[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]+|[^\s_\p{{Cc}}\p{{Cf}}]", regex.VERSION1)


def words(text: str) -> list[str]:
    """Neither case nor spacing tells two names apart, and an underscore is a space."""
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold().replace("’", "'"))


class _Stored(BaseModel):
    concepts: list[str]
    names: dict[str, list[NonNegativeInt]]


class Knowledge:
    """Safe to share between threads."""

    def __init__(
        self,
        concepts: Sequence[str],
        names: Mapping[str, Sequence[int]],
        vectors: Floats,
        background: Floats | None = None,
    ) -> None:
        """`names` leads from a name's `words`, joined by spaces, to rows of `concepts` and of `vectors`.

        `background` is the share of ordinary texts that name each concept.
        """
        self.concepts, self.names, self.vectors, self.background = concepts, names, vectors, background
        self._beginnings = {
            start for name in names for start in accumulate(name.split()[:-1][:MOST_WORDS], "{} {}".format)
        }
        # The same stored examples come up in query after query.
        self._rows_in = lru_cache(REMEMBERED_TEXTS)(self._search)

    def with_background(self, texts: Iterable[str]) -> "Knowledge":
        """The same knowledge, which discounts a concept as far as these texts name it too."""
        distinct = set(texts)
        rows, counts = self._count(distinct)
        background = np.zeros(len(self.concepts), np.float32)
        background[rows] = counts / len(distinct)
        return Knowledge(self.concepts, self.names, self.vectors, background)

    def find(self, texts: Iterable[str]) -> list[str]:
        """The concepts of every entity that the texts name: the paper's K(S)."""
        return [self.concepts[row] for row in self._count(set(texts))[0]]

    def embed(self, texts: Iterable[str]) -> Floats:
        """Equation 4, or zeros where the texts name nothing of weight.

        Any ten long texts name most concepts, so the plain mean is much the same for all. With a background,
        a concept weighs as much as its count exceeds the expected one plus a standard deviation.
        """
        distinct = set(texts)
        rows, counts = self._count(distinct)
        weights = np.ones(len(rows))
        if self.background is not None:
            shares = self.background[rows]
            expected = len(distinct) * shares
            weights = np.maximum(counts - expected - np.sqrt(expected * (1 - shares)), 0)
        return np.asarray(weights @ self.vectors[rows] / (weights.sum() or 1), np.float32)

    def arrays(self) -> dict[str, Floats]:
        return {"concepts": self.vectors} | (
            {} if self.background is None else {"background": self.background}
        )

    def fingerprint(self) -> str:
        numbers = b"".join(array.tobytes() for array in self.arrays().values())
        return hashlib.sha256(repr((self.concepts, self.names)).encode() + numbers).hexdigest()

    def _count(self, texts: set[str]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The rows of the concepts that the texts name, in order, and how many texts name each."""
        return np.unique(
            np.fromiter(chain.from_iterable(map(self._rows_in, texts)), np.intp), return_counts=True
        )

    def _search(self, text: str) -> tuple[int, ...]:
        found: set[int] = set()
        sequence = words(text)
        for start in range(len(sequence)):
            for phrase in accumulate(sequence[start : start + MOST_WORDS], "{} {}".format):
                found.update(self.names.get(phrase, ()))
                if phrase not in self._beginnings:
                    break
        return tuple(found)


def save_knowledge(knowledge: Knowledge | None, folder: Path) -> None:
    """None removes what an earlier model left in the folder."""
    if knowledge is None:
        for name in (KNOWLEDGE_NAMES, KNOWLEDGE_VECTORS):
            (folder / name).unlink(missing_ok=True)
        return
    stored = _Stored.model_validate({"concepts": knowledge.concepts, "names": knowledge.names})
    save_file(knowledge.arrays(), folder / KNOWLEDGE_VECTORS)
    (folder / KNOWLEDGE_NAMES).write_text(stored.model_dump_json(), encoding="utf-8")


def load_knowledge(folder: Path, width: int = KNOWLEDGE_WIDTH) -> Knowledge | None:
    """None for a model that has none. `width` is what its matcher takes."""
    if not (folder / KNOWLEDGE_NAMES).exists() and not (folder / KNOWLEDGE_VECTORS).exists():
        return None
    files = f"The model's {KNOWLEDGE_NAMES} and {KNOWLEDGE_VECTORS}"
    try:
        stored = _Stored.model_validate_json((folder / KNOWLEDGE_NAMES).read_bytes())
        arrays = load_file(folder / KNOWLEDGE_VECTORS)
        vectors, background = arrays["concepts"].astype(np.float32), arrays.get("background")
    except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
        raise ModelError(f"{files} cannot both be read. Copy the model again, or train it again.") from error
    last_row = max((row for rows in stored.names.values() for row in rows), default=-1)
    are_shares = background is None or (
        background.shape == vectors.shape[:1] and ((background >= 0) & (background <= 1)).all()
    )
    if vectors.shape != (len(stored.concepts), width) or last_row >= len(vectors) or not are_shares:
        raise ModelError(f"{files} do not fit each other or its matcher. Train the model again.")
    return Knowledge(stored.concepts, stored.names, vectors, background)
