"""The inbox of logged queries: seeing them in groups, and turning them into examples."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import regex

from intently.catalog.examples import examples_draft, held_examples
from intently.catalog.writer import Writer
from intently.errors import NotFound
from intently.quality.grouping import Vectors, group
from intently.quality.query_log import QueryLog
from intently.registry.encoding_store import EncodingStore
from intently.registry.loader import ModelLoader
from intently.schemas.classes import Example
from intently.schemas.common import Revised, Target, Window
from intently.schemas.review import LoggedQuery, Review, ReviewDecision, Reviewed, ReviewGroup
from intently.store import projects, query_log
from intently.store.database import Database
from intently.store.plan import Plan
from intently.store.projects import Project
from intently.store.write import Write
from intently_models.runtime import stack_vectors

LIKENESS = 0.6  # any lower, and a missing intent shares its group with its neighbours
SHOWN = 100  # queries of a group
KEYWORDS = 3
_WORD = regex.compile(r"[\p{L}\p{M}]+(?:['’]\p{L}+)?")


class ReviewInbox:
    def __init__(
        self, database: Database, log: QueryLog, models: ModelLoader, encodings: EncodingStore, writer: Writer
    ) -> None:
        self._database = database
        self._log = log
        self._models = models
        self._encodings = encodings
        self._writer = writer

    def groups(self, name: str, search: str, window: Window) -> Revised[Review]:
        self._log.flush()
        with self._database.read() as connection:
            project = projects.get(connection, name)
            rows = query_log.waiting(connection, project, search)
        items, groups = [], []
        if rows:
            vectors = self._vectors(project, rows)
            groups = group(vectors, LIKENESS)
            groups.sort(key=lambda places: (-len(places), -sum(rows[p].times for p in places), min(places)))
            rarity = _rarity(rows)
            for places in groups[window.offset : window.offset + window.limit]:
                typical = (-vectors[places] @ vectors[places].mean(axis=0)).argsort(kind="stable")
                items.append(_described([rows[places[place]] for place in typical], rarity))
        review = Review(items=items, total=len(groups), queries=len(rows), log_queries=project.log_queries)
        return Revised(review, project.revision)

    def decide(self, target: Target, decision: ReviewDecision) -> Reviewed:
        ids = list(dict.fromkeys(decision.ids))
        with self._database.read() as connection:
            project = projects.get(connection, target.project)
            logged = query_log.texts(connection, project, ids)
        projects.check_revision(target, project.revision)
        if absent := [key for key in ids if key not in logged]:
            raise _missing(f"The query {absent[0]}")
        if decision.delete:  # no answer changes, so the revision does not either
            with self._database.write() as connection:
                projects.lock_by_id(connection, project.id)
                removed = query_log.remove(connection, project.id, ids)
            return Reviewed(examples=[], class_created=False, removed=removed, revision=project.revision)

        logged |= {edit.id: edit.text for edit in decision.edits}
        label, texts = decision.label, list(dict.fromkeys(logged[key] for key in ids))

        def reviewed(write: Write, plan: Plan) -> Reviewed:
            if query_log.remove(write.connection, write.project.id, ids) < len(ids):
                raise _missing("One of the queries")
            _, example_ids = held_examples(write, label, texts)
            return Reviewed(
                examples=[Example(id=example_ids[text], text=text, label=label) for text in texts],
                class_created=bool(plan.new_classes),
                removed=len(ids),
                revision=write.project.revision,
            )

        return self._writer.store(target, examples_draft(label, texts), reviewed).value

    def _vectors(self, project: Project, rows: Sequence[Any]) -> Vectors:
        """Queries that were asked under another model are encoded again, once."""
        model = self._models.of(project)
        stale = {row.text: row.id for row in rows if row.model_id != model.id}
        fresh = {stale[text]: vector for text, vector, _ in self._encodings.encode(model, list(stale))}
        if fresh:
            with self._database.write() as connection:
                projects.lock_by_id(connection, project.id)
                query_log.set_vectors(connection, model.id, fresh)
        return stack_vectors([fresh.get(row.id, row.vector) for row in rows])


def _missing(which: str) -> NotFound:
    return NotFound(
        f"{which} is not in the log: it was reviewed, or has expired. Read GET /review again.",
        code="query_not_found",
    )


def _terms(text: str) -> list[str]:
    return [word for word in dict.fromkeys(_WORD.findall(text[:300].casefold())) if 2 < len(word) <= 30]


def _rarity(rows: Sequence[Any]) -> dict[str, float]:
    counts = Counter(word for row in rows for word in _terms(row.text))
    return {word: math.log(1 + len(rows) / count) for word, count in counts.items()}


def _described(rows: Sequence[Any], rarity: dict[str, float]) -> ReviewGroup:
    counts = Counter(word for row in rows for word in _terms(row.text))
    # Some class ranks first even for a query that fits none, and that is no suggestion.
    guesses = Counter(None if row.reason == "out_of_scope" else row.guess for row in rows)
    [(guess, votes)] = guesses.most_common(1)
    return ReviewGroup(
        text=rows[0].text,
        keywords=sorted(counts, key=lambda word: -counts[word] * rarity[word])[:KEYWORDS],
        size=len(rows),
        count=sum(row.times for row in rows),
        guess=guess if 2 * votes > len(rows) else None,
        ids=[row.id for row in rows],
        queries=[LoggedQuery.model_validate({**row._mapping, "count": row.times}) for row in rows[:SHOWN]],
    )
