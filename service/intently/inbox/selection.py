"""The page of queries to label next."""

from dataclasses import replace

import numpy as np

from intently.inbox.expected_gain import by_expected_gain
from intently.inbox.pile import PileReader
from intently.registry.encoding_store import Progress
from intently.schemas.common import Revised
from intently.schemas.queries import NextQueries, NextQuery
from intently.serving.indexes import Indexes
from intently.serving.queries import QueryService
from intently_models.engine import Options

POOL = 4000  # a larger pile is sampled
RANKED = 5


class Selector:
    def __init__(self, piles: PileReader, indexes: Indexes, queries: QueryService) -> None:
        self._piles = piles
        self._indexes = indexes
        self._queries = queries

    def next(self, name: str, limit: int, progress: Progress | None = None) -> Revised[NextQueries]:
        """Queries with feedback come first: someone has already said what they should be."""
        whole = self._piles.read(name)
        index = self._indexes.current(name).index
        order = np.random.default_rng(0).permutation(len(whole.rows)).tolist()
        order.sort(key=lambda place: whole.rows[place].id not in whole.feedback)
        pile = replace(whole, rows=[whole.rows[place] for place in order[:POOL]])
        vectors, ids = self._piles.vectors(pile, progress), pile.ids
        cited = [place for place, key in enumerate(ids) if key in pile.feedback][:limit]

        counts = [row.times for row in pile.rows]
        chosen = [ids[place] for place in by_expected_gain(index, vectors, counts, cited, limit)]
        found = self._piles.queries(pile, chosen)
        queries = [found[key] for key in chosen if key in found]
        outcomes = self._queries.run(index, [query.text for query in queries], Options(top_k=RANKED))
        items = [
            NextQuery(
                **query.model_dump(include={"id", "text", "count", "feedback"}),
                ranking=outcome.answer.ranking,
            )
            for query, outcome in zip(queries, outcomes, strict=True)
        ]
        return Revised(NextQueries(items=items, total=len(whole.rows)), whole.project.revision)
