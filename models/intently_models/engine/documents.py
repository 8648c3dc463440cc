"""Projects whose examples are long, such as issue reports, where no one sentence says what a text is.

A ridge regression on the nearest examples reads the digest's vector, the title's terms and all the terms.
Leaving each example out in turn shows whether that reads these examples better than their digests alone.
"""

import threading
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from intently_models.arrays import Floats
from intently_models.engine.decision import Scores
from intently_models.engine.scorer import Scorer
from intently_models.engine.shortlist import nearest_texts
from intently_models.runtime import Message
from intently_models.runtime.message import SHORT_TEXT
from intently_models.text.spelling import words

NEIGHBOURS = 300
FEWEST_EXAMPLES = 8
READ_CHARACTERS = 3000  # for terms; beyond that a report is mostly logs
TITLE_CHARACTERS = 200
RIDGE, OFFSET = 0.4, 0.1
TEMPERATURES = np.geomspace(1, 12, 12)
UNUSUAL = 2.5  # standard deviations below the examples' own closeness, at which a text is half out of scope

Terms = tuple[NDArray[np.uint32], Floats]  # hashes, and the weights of their counts


def score_as_document(scorer: Scorer, message: Message, whole: Scores) -> Scores | None:
    """None if the project's examples are not documents."""
    examples = [one.text for candidate in whole.candidates[:3] for one in candidate.examples]
    if 2 * sum(len(text) > SHORT_TEXT for text in examples) <= len(examples):
        return None
    places = {entry.owner.id: place for place, entry in enumerate(whole.shortlist.entries) if entry.owner}
    near = nearest_texts(scorer.index, message.whole, scorer.options, scorer.shortlist_size, NEIGHBOURS)
    texts = [text for text, own in near.items() if not own or own[0].id in places]
    if len(texts) < FEWEST_EXAMPLES:
        return None
    none = len(whole.candidates)  # the column of the out-of-scope examples
    labels = np.array([places[near[text][0].id] if near[text] else none for text in texts])
    found = scorer.index.encodings.load(texts)
    vectors = np.array([message.whole.vector, *(found[text].vector for text in texts)], np.float64)
    titles, bodies = zip(*map(_terms, [message.text, *texts]), strict=True)
    meaning = vectors @ vectors.T
    mixed = (meaning + _term_cosines(titles) + _term_cosines(bodies)) / 3
    one_hot = np.eye(none + 1)[labels]
    (plain_loss, _), (loss, shares) = (_regression(kernel, one_hot) for kernel in (meaning, mixed))
    if loss > plain_loss and scorer.runtime.manifest.threshold <= whole.leading_confidence:
        return None
    return replace(whole, confidence=shares[:none] * _in_scope(mixed))


def _regression(
    similarity: NDArray[np.float64], one_hot: NDArray[np.float64]
) -> tuple[float, NDArray[np.float64]]:
    """The examples' log loss when each is left out, and the query's probabilities at the best temperature."""
    inverse = np.linalg.inv(similarity[1:, 1:] + OFFSET + RIDGE * np.eye(len(one_hot)))
    weights = inverse @ one_hot
    scores = np.vstack(
        [(similarity[0, 1:] + OFFSET) @ weights, one_hot - weights / inverse.diagonal()[:, None]]
    )
    shares = np.exp(TEMPERATURES[:, None, None] * scores) * one_hot.any(0)
    shares /= shares.sum(-1, keepdims=True)
    losses = -np.log((shares[:, 1:] * one_hot).sum(-1) + 0.01).mean(1)
    return float(losses.min()), shares[losses.argmin(), 0]


def _in_scope(similarity: NDArray[np.float64]) -> float:
    """Whether the query is about as near to the examples as they are to one another."""
    others = similarity[:, 1:] - 2 * np.eye(len(similarity))[:, 1:]
    closeness = np.log(np.sort(others)[:, -3:].mean(1).clip(0.01))
    deviation = (closeness[0] - closeness[1:].mean()) / (closeness[1:].std() + 0.05)
    return float(1 / (1 + np.exp(-3 * (deviation + UNUSUAL))))


# Keyed by a hash, so that no text is kept.
@cached(LRUCache(2000), key=lambda text: (hash(text), len(text)), lock=threading.Lock())
def _terms(text: str) -> tuple[Terms, Terms]:
    """Of the first line, and of the whole."""
    return _counted(text[:TITLE_CHARACTERS].partition("\n")[0]), _counted(text[:READ_CHARACTERS])


def _counted(text: str) -> Terms:
    singles = words(text)
    counts = Counter(zlib.crc32(term.encode()) for term in [*singles, *map(" ".join, pairwise(singles))])
    return np.fromiter(counts, np.uint32), 1 + np.log(np.fromiter(counts.values(), np.float32))


def _term_cosines(texts: Sequence[Terms]) -> NDArray[np.float64]:
    """TF-IDF, by the frequencies among these texts."""
    from scipy.sparse import csr_array  # slow to import, and few projects need it

    hashes, weights = map(np.concatenate, zip(*texts, strict=True))
    rows = np.arange(len(texts)).repeat([len(own) for own, _ in texts])
    _, columns, frequencies = np.unique(hashes, return_inverse=True, return_counts=True)
    weights = weights * (np.log(len(texts) / frequencies[columns]) + 0.5)
    weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
    matrix = csr_array((weights, (rows, columns)), (len(texts), len(frequencies)))
    return np.asarray((matrix @ matrix.T).toarray())
