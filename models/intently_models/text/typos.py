"""Correcting typos of one letter in English words, before the encoder reads them.

A misspelt word falls into pieces that mean nothing, and it is often the word that holds the intent.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from string import ascii_lowercase
from typing import NamedTuple

LONG_WORD = 7  # from here on, two real words are seldom one letter apart
MOST_UNKNOWN = 12  # words of one text that are looked up, which bounds the time that it takes
PREFIXES = ("un", "re", "de", "pre", "mis", "dis")

_WORD = re.compile(r"(?<![\w'\u2019])[A-Za-z]{4,20}(?![\w'\u2019])")
_ENDINGS = re.compile(r"(?=(s|(?<=[sxzho])es|ed|(?<=e)d|(?<=e)r|ing|er|ly|able)$)")


class Correction(NamedTuple):
    start: int  # in the corrected text
    end: int
    typed: str


class Speller:
    def __init__(self, common: str, vocabulary: Mapping[str, int]) -> None:
        """`common` lists words, the most frequent first. `vocabulary` is the encoder's, ordered likewise."""
        self._common = {word: rank for rank, word in enumerate(common.split())}
        self._ranks = {word: len(self._common) + rank for word, rank in vocabulary.items()} | self._common
        # Slips that many people make, such as "hallo", are common too, but the encoder has no token for them.
        self._certain = self._common.keys() & vocabulary.keys()
        self._tokens = vocabulary.keys()
        self._meant = lru_cache(4096)(self._find_meant)

    def correct(self, text: str) -> tuple[str, list[Correction]]:
        if _WORD.fullmatch(text) and (meant := self._meant_alone(text.lower())):
            return meant, [Correction(0, len(meant), text)]
        unknown = [found for found in _WORD.finditer(text) if found[0].lower() not in self._ranks]
        corrected, done, corrections = "", 0, []
        for found in unknown[:MOST_UNKNOWN]:
            if meant := self._meant(found[0].lower()):
                # It may be a rare word that is spelt right, such as "cyst", so in doubt it stays too.
                is_sure = len(found[0]) >= LONG_WORD and meant in self._common
                words = meant if is_sure else f"{found[0]} {meant}"
                corrected += text[done : found.start()] + words
                corrections.append(Correction(len(corrected) - len(words), len(corrected), found[0]))
                done = found.end()
        return corrected + text[done:], corrections

    def _meant_alone(self, word: str) -> str | None:
        """A lone word has no context to be read by, so one that the encoder lacks is taken for a slip."""
        if not self._tokens.isdisjoint([word, *_stems(word)]):
            return None
        return min(self._certain & _neighbours(word), key=self._common.__getitem__, default=None)

    def _find_meant(self, word: str) -> str | None:
        if not self._ranks.keys().isdisjoint(_stems(word)):
            return None
        targets = self._ranks if len(word) >= LONG_WORD else self._common
        return min(targets.keys() & _neighbours(word), key=targets.__getitem__, default=None)


def _stems(word: str) -> list[str]:
    """What the word would be a regular form of."""
    stems = [word[len(one) :] for one in PREFIXES if word.startswith(one) and len(word) > len(one) + 3]
    for ending in _ENDINGS.finditer(word):
        stem = word[: ending.start()]
        stems += [stem, f"{stem}e"] if ending[1] in ("ing", "able") else [stem]
    return stems


def _neighbours(word: str) -> set[str]:
    """One letter lost, added, wrong or swapped with the next. People seldom miss the first."""
    neighbours = set()
    for cut in range(1, len(word) + 1):
        head, tail = word[:cut], word[cut:]
        neighbours |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        neighbours |= {head + letter + rest for letter in ascii_lowercase for rest in (tail, tail[1:])}
    return neighbours
