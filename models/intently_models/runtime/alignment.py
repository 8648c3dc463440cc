"""The matcher's token alignment between two texts, merged into words for people to read."""

from typing import NamedTuple

import numpy as np

from intently_models.arrays import Floats
from intently_models.text.tokenization import TokenizedText
from intently_models.text.typos import Correction


class Alignment(NamedTuple):
    query_words: list[str]
    example_words: list[str]
    weights: list[list[float]]  # a row for each query word, which sums to 1


def align_words(query: TokenizedText, example: TokenizedText, scores: Floats) -> Alignment:
    """`scores` is [query tokens, example tokens], before the softmax."""
    attention = np.exp(scores - scores.max(1, keepdims=True))
    attention /= attention.sum(1, keepdims=True)
    query_words, query_pieces = _words(query)
    example_words, example_pieces = _words(example)
    weights = (query_pieces / query_pieces.sum(1, keepdims=True)) @ attention @ example_pieces.T
    return Alignment(query_words, example_words, weights.astype(float).round(4).tolist())


def _words(tokenized: TokenizedText) -> tuple[list[str], Floats]:
    """The words as they were typed, and a [word, token] matrix of which tokens make up each."""
    offsets = tokenized.tokens.offsets[tokenized.content]
    owners = [
        next((one for one in tokenized.corrections if one.start <= start < one.end), word)
        for word, (start, _) in zip(tokenized.tokens.word_ids[tokenized.content], offsets, strict=True)
    ]
    spans: dict[Correction | int | None, tuple[int, int]] = {}
    for owner, (start, end) in zip(owners, offsets, strict=True):
        spans[owner] = (spans.get(owner, (start, end))[0], end)
    pieces = np.array([[owner == word for owner in owners] for word in spans], np.float32)
    return [
        owner.typed if isinstance(owner, Correction) else tokenized.source[start:end].strip()
        for owner, (start, end) in spans.items()
    ], pieces
