"""The inbox of logged queries: seeing them in groups, and turning them into examples."""

import threading
from collections import Counter
from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from intently.catalog.examples import elsewhere, examples_draft, stored_copies, with_rivals
from intently.catalog.writer import Writer
from intently.errors import NotFound
from intently.inbox.grouping import group_in_blocks, most_typical_first
from intently.inbox.naming import RARITY_SAMPLE, Rarity, keywords, word_rarity
from intently.inbox.pile import Pile, PileReader
from intently.schemas.common import Revised, Target, Window
from intently.schemas.review import LoggedQuery, Review, ReviewDecision, Reviewed, ReviewGroup
from intently.store import labelled_queries, masked_values, projects, query_log
from intently.store.database import Database
from intently.store.plan import Plan
from intently.store.write import Write

LIKENESS = 0.6  # any lower, and a missing intent shares its group with its neighbours
SHOWN = 100  # queries of a group
KEYWORDS = 3
CACHED_QUERIES = 500_000


class _Grouping(NamedTuple):
    key: Hashable
    places: NDArray[np.int64]  # of the queries, group by group, the most typical first
    ends: NDArray[np.int64]  # of the groups


class ReviewInbox:
    def __init__(self, database: Database, piles: PileReader, writer: Writer) -> None:
        self._database = database
        self._piles = piles
        self._writer = writer
        # For the other pages, the latest of each project.
        self._grouped: LRUCache[int, _Grouping] = LRUCache(
            CACHED_QUERIES, lambda grouping: 1 + len(grouping.places)
        )
        self._lock = threading.Lock()

    def groups(self, name: str, search: str, window: Window) -> Revised[Review]:
        pile = self._piles.read(name, search)
        rows = pile.rows
        groups = sorted(
            self._groups_of(pile),
            key=lambda places: (-len(places), -sum(rows[p].times for p in places), min(places)),
        )
        listed = groups[window.offset : window.offset + window.limit]
        queries = self._piles.queries(pile, (rows[place].id for places in listed for place in places[:SHOWN]))
        rarity = word_rarity(self._piles.texts(pile, pile.ids[:: 1 + len(rows) // RARITY_SAMPLE]).values())
        items = [
            item for places in listed if (item := _described([rows[p] for p in places], queries, rarity))
        ]
        review = Review(
            items=items, total=len(groups), queries=len(rows), log_queries=pile.project.log_queries
        )
        return Revised(review, pile.project.revision)

    def _groups_of(self, pile: Pile) -> list[list[int]]:
        key = (
            pile.project.token,
            self._piles.model_id(pile),
            hash(tuple((row.id, row.first_seen) for row in pile.rows)),
        )
        with self._lock:
            latest = self._grouped.get(pile.project.id)
        if latest and latest.key == key:
            return [places.tolist() for places in np.split(latest.places, latest.ends)[:-1]]
        vectors = self._piles.vectors(pile)
        groups = [most_typical_first(vectors, places) for places in group_in_blocks(vectors, LIKENESS)]
        places = np.array([place for group in groups for place in group], np.int64)
        ends = np.cumsum(list(map(len, groups)), dtype=np.int64)
        with self._lock, suppress(ValueError):  # too large to keep
            self._grouped[pile.project.id] = _Grouping(key, places, ends)
        return groups

    def decide(self, target: Target, decision: ReviewDecision) -> Reviewed:
        ids = list(dict.fromkeys(decision.ids))
        with self._database.read() as connection:
            project = projects.get(connection, target.project)
            logged = query_log.texts(connection, project, ids)
        projects.check_revision(target, project.revision)
        if absent := [key for key in ids if key not in logged]:
            raise _missing(f"The query {absent[0]}")
        if decision.delete:  # no answer changes, so the revision does not either
            with self._database.write(project.id) as connection:
                projects.lock_by_id(connection, project.id)
                removed = query_log.remove(connection, project.id, ids)
            return Reviewed(examples=[], class_created=False, removed=removed, revision=project.revision)

        edited = {edit.id: edit.text for edit in decision.edits}
        label, texts = decision.label, list(dict.fromkeys(edited.get(key, logged[key]) for key in ids))

        def reviewed(write: Write, plan: Plan) -> Reviewed:
            if labelled_queries.take(write, ids) < len(ids):
                raise _missing("One of the queries")
            for key, text in edited.items():
                masked_values.pass_on(write.connection, write.project.id, logged[key], text)
            own, _ = stored_copies(write, label, texts)
            rivals = elsewhere(write, [(label, text) for text in texts])
            return Reviewed(
                examples=with_rivals([own[text] for text in texts], rivals),
                added=plan.added,
                elsewhere=rivals,
                class_created=bool(plan.new_classes),
                removed=len(ids),
                revision=write.project.revision,
            )

        return self._writer.store(target, examples_draft(label, texts), reviewed).value


def _missing(which: str) -> NotFound:
    return NotFound(
        f"{which} is not in the log: it was reviewed, or has expired. Read GET /review again.",
        code="query_not_found",
    )


def _described(rows: Sequence[Any], queries: dict[int, LoggedQuery], rarity: Rarity) -> ReviewGroup | None:
    shown = [queries[row.id] for row in rows[:SHOWN] if row.id in queries]
    if not shown:
        return None
    # Some class ranks first even for a query that fits none, and that is no suggestion.
    guesses = Counter(None if row.reason == "out_of_scope" else row.guess for row in rows)
    [(guess, votes)] = guesses.most_common(1)
    return ReviewGroup(
        text=shown[0].text,
        keywords=keywords([one.text for one in shown], rarity)[:KEYWORDS],
        size=len(rows),
        count=sum(row.times for row in rows),
        guess=guess if 2 * votes > len(rows) else None,
        ids=[row.id for row in rows],
        queries=shown,
    )
