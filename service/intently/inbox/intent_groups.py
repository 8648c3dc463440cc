"""Groups unlabelled queries into intents, names each, and tells whether a class covers it."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

import numpy as np

from intently.inbox.clustering import cluster
from intently.inbox.grouping import Vectors, most_typical_first
from intently.inbox.naming import RARITY_SAMPLE, group_name, word_rarity
from intently.schemas.queries import DiscoveredGroup, DiscoverRequest, Discovery, GroupedQuery
from intently_models.engine import Options, Outcome, ProjectIndex

UNSURE = 0.7  # a query below this confidence is logged even if it got a label
NAMING_TEXTS = 50  # of a group, the most typical
ASKED_TEXTS = 7
KNOWN = 0.55  # the mean confidence in one class, on the model's scale, from which a group is that class
OUTLIER = 0.65  # of the group's median cosine with its centre
RECENT_DAYS = 7
FEWEST_RECENT = 3


Classify = Callable[[ProjectIndex, Sequence[str], Options], list[Outcome]]


def find_intents(
    rows: Sequence[Any],
    vectors: Vectors,
    texts_of: Callable[[Iterable[int]], dict[int, str]],
    index: ProjectIndex,
    classify: Classify,
    request: DiscoverRequest,
    progress: Callable[[int, int], None] | None = None,
) -> Discovery:
    """A row is a query's `id`, `times`, `guess`, `confidence`, `uploaded` and `first_seen`."""
    labels = cluster(vectors, request.groups and min(request.groups, len(rows)))
    rarity = word_rarity(texts_of(row.id for row in rows[:: 1 + len(rows) // RARITY_SAMPLE]).values())
    trends, names = _Trends(rows), set(index.ids_by_name)
    members = [np.flatnonzero(labels == label).tolist() for label in np.unique(labels)]
    groups = []
    for done, places in enumerate(sorted(members, key=len, reverse=True)):
        if progress:
            progress(done, len(members))
        places = most_typical_first(vectors, places)
        texts = texts_of(rows[place].id for place in places)
        places = [place for place in places if rows[place].id in texts]
        typical = [texts[rows[place].id] for place in places[:NAMING_TEXTS]]
        known, outliers = _known_class(index, classify, typical), _outliers(vectors, places)
        if known and not request.groups:  # what the project answers surely needs no label
            places = [
                place for place in places if rows[place].guess != known or rows[place].confidence < UNSURE
            ]
        if not places:
            continue
        own = [rows[place] for place in places]
        listed = zip(places[: request.limit], own, strict=False)
        queries = [
            GroupedQuery(id=row.id, text=texts[row.id], count=row.times, outlier=place in outliers)
            for place, row in listed
        ]
        recent, trend = trends.of(own)
        title = group_name(typical, rarity, names)
        names.add(title)
        groups.append(
            DiscoveredGroup(
                name=title,
                size=len(own),
                nearest_class=known,
                trend=trend,
                recent=recent,
                queries=queries,
            )
        )
    groups.sort(key=lambda group: -group.size)
    return Discovery(groups=groups, queries=len(rows))


def _known_class(index: ProjectIndex, classify: Classify, typical: Sequence[str]) -> str | None:
    asked = typical[:ASKED_TEXTS] if index.classes else []
    votes: Counter[str] = Counter()
    for outcome in classify(index, asked, Options(top_k=1)):
        votes.update(
            {
                ranked.label: round(1000 * index.project.scaling.undo(ranked.confidence))
                for ranked in outcome.answer.ranking
            }
        )
    return next((label for label, total in votes.most_common(1) if total >= 1000 * KNOWN * len(asked)), None)


def _outliers(vectors: Vectors, places: list[int]) -> set[int]:
    if len(places) < 4:
        return set()
    own = vectors[places]
    cosines = own @ own.sum(0) - 1  # with all the others together
    return {
        place for place, is_far in zip(places, cosines < OUTLIER * np.median(cosines), strict=True) if is_far
    }


class _Trends:
    """Of logged queries alone: an upload says nothing of when its texts were asked."""

    def __init__(self, rows: Sequence[Any]) -> None:
        self._since = datetime.now(UTC) - timedelta(days=RECENT_DAYS)
        self._recent, self._earlier = self._split(rows)

    def of(self, rows: Sequence[Any]) -> tuple[int, Literal["new", "growing", "steady"]]:
        recent, earlier = self._split(rows)
        if recent >= FEWEST_RECENT and not earlier:
            return recent, "new"
        is_growing = recent >= FEWEST_RECENT and recent * self._earlier >= 2 * earlier * self._recent
        return recent, "growing" if is_growing else "steady"

    def _split(self, rows: Sequence[Any]) -> tuple[int, int]:
        recent = sum(
            row.times for row in rows if not row.uploaded and row.first_seen and row.first_seen >= self._since
        )
        return recent, sum(row.times for row in rows) - recent
