"""Finding the intents among a stored project's queries."""

from functools import partial

from intently.inbox.intent_groups import find_intents
from intently.inbox.pile import PileReader
from intently.registry.encoding_store import Progress
from intently.schemas.common import Revised
from intently.schemas.queries import DiscoverRequest, Discovery
from intently.serving.indexes import Indexes
from intently.serving.queries import QueryService


class IntentFinder:
    def __init__(self, piles: PileReader, indexes: Indexes, queries: QueryService) -> None:
        self._piles = piles
        self._indexes = indexes
        self._queries = queries

    def run(
        self, name: str, request: DiscoverRequest, progress: Progress | None = None
    ) -> Revised[Discovery]:
        pile = self._piles.read(name)
        vectors, index = self._piles.vectors(pile, progress), self._indexes.current(name).index
        texts_of = partial(self._piles.texts, pile)
        found = find_intents(pile.rows, vectors, texts_of, index, self._queries.run, request, progress)
        return Revised(found, pile.project.revision)
