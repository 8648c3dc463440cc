"""The matcher's token alignment between two texts, merged into words for people to read."""

from typing import NamedTuple

import numpy as np

from intently_models.encoding import Floats
from intently_models.reading import Reading
from intently_models.typos import Mend


class Alignment(NamedTuple):
    query_words: list[str]
    example_words: list[str]
    weights: list[list[float]]  # a row for each query word, which sums to 1


def align_words(query: Reading, example: Reading, scores: Floats) -> Alignment:
    """`scores` is [query tokens, example tokens], before the softmax."""
    attention = np.exp(scores - scores.max(1, keepdims=True))
    attention /= attention.sum(1, keepdims=True)
    query_words, query_pieces = _words(query)
    example_words, example_pieces = _words(example)
    weights = (query_pieces / query_pieces.sum(1, keepdims=True)) @ attention @ example_pieces.T
    return Alignment(query_words, example_words, weights.astype(float).round(4).tolist())


def _words(reading: Reading) -> tuple[list[str], Floats]:
    """The words as they were typed, and a [word, token] matrix of which tokens make up each."""
    offsets = reading.tokens.offsets[reading.content]
    owners = [
        next((mend for mend in reading.mends if mend.start <= start < mend.end), word)
        for word, (start, _) in zip(reading.tokens.word_ids[reading.content], offsets, strict=True)
    ]
    spans: dict[Mend | int | None, tuple[int, int]] = {}
    for owner, (start, end) in zip(owners, offsets, strict=True):
        spans[owner] = (spans.get(owner, (start, end))[0], end)
    pieces = np.array([[owner == word for owner in owners] for word in spans], np.float32)
    return [
        owner.typed if isinstance(owner, Mend) else reading.source[start:end].strip()
        for owner, (start, end) in spans.items()
    ], pieces
