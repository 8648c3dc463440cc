"""Which queries to label next: those that the project is unsure of, that many resemble, and that differ."""

from dataclasses import replace

import numpy as np

from intently.inbox.grouping import Vectors
from intently.inbox.pile import PileReader
from intently.registry.encoding_store import Progress
from intently.schemas.common import Revised
from intently.schemas.queries import NextQueries, NextQuery
from intently.serving.indexes import Indexes
from intently.serving.queries import QueryService
from intently_models.engine import Options, ProjectIndex

POOL = 4000  # a larger pile is sampled
ASKED_PER_ITEM, FEWEST_ASKED = 4, 200  # of the pool, the likeliest to be unsure are classified
NEIGHBOURS = 8
REACH = 8.0  # a label helps a query by exp(REACH * (cosine - 1))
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

        helps = np.exp(REACH * (vectors @ vectors.T - 1))
        doubts = _rough_doubts(index, vectors)
        promise = doubts * _density(helps)
        promise[cited] = np.inf
        asked = np.argsort(-promise, kind="stable")[: max(FEWEST_ASKED, ASKED_PER_ITEM * limit)].tolist()
        queries = self._piles.queries(pile, (ids[place] for place in asked))
        asked = [place for place in asked if ids[place] in queries]
        outcomes = self._queries.run(
            index, [queries[ids[place]].text for place in asked], Options(top_k=RANKED)
        )
        answers = {place: outcome.answer for place, outcome in zip(asked, outcomes, strict=True)}
        doubts[asked] = [1 - answers[place].confidence for place in asked]

        weights = doubts * (1 + np.log([row.times for row in pile.rows]))
        chosen = _greedy(helps, weights, [place for place in cited if place in answers], asked, limit)
        items = [
            NextQuery(
                **queries[ids[place]].model_dump(include={"id", "text", "count", "feedback"}),
                ranking=answers[place].ranking,
            )
            for place in chosen
        ]
        return Revised(NextQueries(items=items, total=len(whole.rows)), whole.project.revision)


def _rough_doubts(index: ProjectIndex, vectors: Vectors) -> Vectors:
    """From the classes' centres alone, which is quick."""
    with index.lock.gen_rlock():
        leaders = [[score for _, score in index.centres.search(vector, 2)] + [0, 0] for vector in vectors]
    first, second = np.array([row[:2] for row in leaders], np.float32).reshape(-1, 2).T
    return np.asarray(1 - 1 / (1 + np.exp(20 * (second - first)) + np.exp(12 * (0.55 - first))))


def _density(helps: Vectors) -> Vectors:
    """Low for a query that is like no other, as one that is out of scope tends to be."""
    count = min(NEIGHBOURS + 1, len(helps))
    nearest = np.partition(helps, -count)[:, -count:] if count else helps
    return np.asarray(np.sqrt((nearest.sum(1) - 0.99).clip(0)))


def _greedy(
    helps: Vectors, doubts: Vectors, first: list[int], candidates: list[int], limit: int
) -> list[int]:
    """Each next one removes the most doubt that the earlier ones have left, its own and its neighbours'."""
    chosen: list[int] = []
    reach, remaining = helps[candidates], doubts.astype(np.float32)
    own = np.sqrt(remaining[candidates]) * _density(helps)[candidates].clip(max=0.5)
    is_free = np.ones(len(candidates), bool)
    while len(chosen) < min(limit, len(candidates)):
        if len(chosen) < len(first):
            best = candidates.index(first[len(chosen)])
        else:
            best = int(
                np.where(is_free, own * remaining[candidates] * np.sqrt(reach @ remaining), -1).argmax()
            )
        chosen.append(candidates[best])
        is_free[best] = False
        remaining *= 1 - reach[best].clip(max=1) ** 0.5
    return chosen
