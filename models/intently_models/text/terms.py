"""A text's character n-grams, hashed. They see typos, codes, emoji and unknown words."""

import math
import zlib
from collections import Counter
from functools import lru_cache
from itertools import chain

import numpy as np
import regex
from numpy.typing import NDArray

GRAM = 4
MOST_CHARACTERS = 3000  # beyond that a text is mostly logs and quotes
COUNT_BITS = 8

# Scripts without spaces are read a character at a time, as are emoji and punctuation.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_VARIANTS = r"\ufe0f\u200d\p{Emoji_Modifier}"  # such as a skin tone
_WORDS = regex.compile(
    rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}{_VARIANTS}]]+|[^\s{_VARIANTS}]", regex.VERSION1
)
_TITLE = regex.compile(r"(?=[^\n]{0,200}\n)(?:[^\w\n]*+\w++){3,}+[^\w\n,]*+(?=\n)")  # not "Dear all,"
_IN_TITLE = 0x5A5A5A << COUNT_BITS


def words(text: str) -> list[str]:
    return _WORDS.findall(text.casefold())


def count_terms(text: str) -> NDArray[np.uint32]:
    """Of each distinct n-gram within a word: its hash, with its count in the lowest `COUNT_BITS`."""
    counts = Counter(_grams(text[:MOST_CHARACTERS]) or _gram_hashes(text[:GRAM]))
    if title := _TITLE.match(text):
        # A title says what a text is, so its terms count apart, and together as much as all the others.
        own = {term ^ _IN_TITLE for term in _grams(title[0])}
        counts.update(dict.fromkeys(own, math.ceil(math.exp(min(6, (len(counts) / len(own)) ** 0.5 - 1)))))
    most = 2**COUNT_BITS - 1
    return np.array([term | min(count, most) for term, count in counts.items()], np.uint32)


def _grams(text: str) -> list[int]:
    return list(chain.from_iterable(map(_gram_hashes, words(text))))


@lru_cache(maxsize=4096)
def _gram_hashes(word: str) -> tuple[int, ...]:
    padded = f" {word} "
    grams = (padded[start : start + GRAM] for start in range(max(1, len(padded) + 1 - GRAM)))
    return tuple(zlib.crc32(gram.encode()) >> COUNT_BITS << COUNT_BITS for gram in grams)
