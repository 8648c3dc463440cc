"""A text's character n-grams, hashed. They see typos, emoji and words that the encoder does not."""

import zlib
from functools import lru_cache

import numpy as np
import regex
from numpy.typing import NDArray

SPELLING_WIDTH = 512

# Scripts without spaces are read a character at a time, as are emoji and punctuation.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_WORDS = regex.compile(rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}\ufe0f]]+|[^\s\ufe0f]", regex.VERSION1)


def words(text: str) -> list[str]:
    return _WORDS.findall(text.casefold())


def spelling_vector(text: str) -> NDArray[np.int8]:
    """Signed counts of the distinct 3- and 4-grams within words."""
    hashes = np.fromiter(frozenset().union(*map(_gram_hashes, words(text))), np.int64)
    counts = np.bincount(hashes % SPELLING_WIDTH, 2 * (hashes >> 31) - 1, SPELLING_WIDTH)
    return counts.astype(np.int8)


@lru_cache(maxsize=4096)
def _gram_hashes(word: str) -> tuple[int, ...]:
    padded = f" {word} "
    grams = (padded[start : start + size] for size in (3, 4) for start in range(len(padded) + 1 - size))
    return tuple(zlib.crc32(gram.encode()) for gram in grams)
