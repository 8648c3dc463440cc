"""The server's searches over examples and queries, on an index in memory."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, get_args

import numpy as np

from intently.inbox.intent_groups import Classify, find_intents
from intently.quality.conflict_search import find_conflicts
from intently.schemas.conflicts import ConflictKind, Conflicts
from intently.schemas.queries import DiscoverRequest, Discovery
from intently_models.engine import Options, ProjectIndex


class _QueryRow(NamedTuple):
    """As the server keeps an uploaded query."""

    id: int
    times: int
    guess: str | None
    confidence: float
    uploaded: bool = True


def conflicts_in(index: ProjectIndex, shortlist_size: int, max_examples: int) -> Conflicts:
    items, warnings = find_conflicts(index, shortlist_size, max_examples, lambda work, items: work(items))
    counts = {kind: sum(item.kind == kind for item in items) for kind in get_args(ConflictKind)}
    return Conflicts(items=items, total=len(items), counts=counts, dismissed=0, warnings=warnings)


def intents_in(
    texts: Sequence[str], index: ProjectIndex, classify: Classify, request: DiscoverRequest
) -> Discovery:
    """A query's id is the first place of its text."""
    counts, places = Counter(texts), {text: place for place, text in reversed(list(enumerate(texts)))}
    outcomes = classify(index, list(counts), Options(top_k=1))
    rows = [
        _QueryRow(places[text], times, ranking[0].label if ranking else None, outcome.answer.confidence)
        for (text, times), outcome in zip(counts.items(), outcomes, strict=True)
        for ranking in [outcome.answer.ranking]
    ]
    if not rows:
        return Discovery(groups=[], queries=0)
    # Rounded as the server stores them, so that the groups are the same.
    vectors = np.array([outcome.vector for outcome in outcomes], np.float16).astype(np.float32)
    return find_intents(rows, vectors, lambda ids: {key: texts[key] for key in ids}, index, classify, request)
