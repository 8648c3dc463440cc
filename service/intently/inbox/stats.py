"""Counting answers in memory, taking feedback on them, and adding both up by day and class."""

import threading
from collections import defaultdict
from datetime import UTC, date, datetime, timedelta
from operator import add
from typing import Any

from intently.errors import Invalid, Unavailable
from intently.inbox.query_log import KEPT_QUERIES, merged, record_of
from intently.schemas.common import Revised
from intently.schemas.queries import ClassFigures, DayFigures, FeedbackReceipt, FeedbackRequest, Stats
from intently.serving.answer_ids import AnswerId
from intently.serving.indexes import Indexes
from intently.serving.queries import QueryService, Served
from intently.settings import Settings
from intently.store import projects, query_log
from intently.store import stats as stored
from intently.store.database import Database
from intently.text import check_lengths, normalize
from intently_models.engine import Options

FLUSH_SECONDS = 1
EXPIRE_SECONDS = 3600

Tally = defaultdict[str, float]
Counts = defaultdict[tuple[date, str, str], list[float]]


class Statistics:
    def __init__(
        self, database: Database, indexes: Indexes, queries: QueryService, settings: Settings
    ) -> None:
        self._database = database
        self._indexes = indexes
        self._queries = queries
        self._settings = settings
        self._counts = _no_counts()
        self._counting, self._flushing = threading.Lock(), threading.Lock()

    def observe(self, served: Served) -> None:
        today = datetime.now(UTC).date()
        with self._counting:
            counts = self._counts[served.view.project.id]
            for outcome in served.outcomes:
                answer = outcome.answer
                sums = counts[
                    today, answer.ranking[0].label if answer.ranking else stored.NO_CLASS, answer.reason
                ]
                sums[0] += 1
                sums[1] += answer.confidence

    def flush(self) -> None:
        """What cannot be stored now is kept for the next time."""
        with self._flushing:
            with self._counting:
                taken, self._counts = self._counts, _no_counts()
            if not taken:
                return
            try:
                with self._database.write() as connection:
                    for project_id in sorted(taken):
                        if taken[project_id] and projects.keep_by_id(connection, project_id):
                            stored.add_counts(connection, project_id, taken[project_id])
            except Unavailable:
                with self._counting:
                    for project_id, counts in taken.items():
                        for key, sums in counts.items():
                            self._counts[project_id][key] = list(
                                map(add, self._counts[project_id][key], sums)
                            )
                raise

    def expire(self) -> None:
        with self._database.write() as connection:
            stored.expire(connection)

    def take_feedback(self, name: str, request: FeedbackRequest) -> Revised[FeedbackReceipt]:
        """Without an answer's id, it is about the answer that the text gets now."""
        view = self._indexes.current(name)
        project, index, records = view.project, view.index, []
        if request.text is not None:
            check_lengths([text := normalize(request.text)], self._settings.max_text_length)
            [outcome] = self._queries.run(index, [text], Options(top_k=1))
            answer = AnswerId.new(project.id, index.ids_by_name.get(outcome.answer.label or "", 0))
            records = merged(project, [record_of(outcome)])
        if request.id is not None:
            answer = AnswerId.verified(request.id, self._queries.id_key)
            if answer.project_id != project.id:
                raise Invalid(
                    f"id: that answer is not one of the project {name!r}. Send its own `project`.",
                    code="bad_answer_id",
                )
        given = entry.stored.name if (entry := index.classes.get(answer.class_id)) else None
        with self._database.write(project.id) as connection:
            if not projects.lock_by_id(connection, project.id):
                raise projects.missing(name)
            stored.add_feedback(connection, project.id, answer.nonce, answer.day, given, request.label)
            is_logged = stored.is_logged(connection, answer.nonce)
            if records and not is_logged:
                records[0].answers = [answer.nonce]
                query_log.add(connection, project.id, records)
                query_log.keep_newest(connection, project.id, KEPT_QUERIES)
        receipt = FeedbackReceipt(
            given=given, correct=given == request.label, in_inbox=is_logged or bool(records)
        )
        return Revised(receipt, project.revision)

    def read(self, name: str, days: int) -> Revised[Stats]:
        self.flush()
        first = datetime.now(UTC).date() - timedelta(days=days - 1)
        with self._database.read() as connection:
            project = projects.get(connection, name)
            counts, feedback = (
                read(connection, project.id, first) for read in (stored.counts_since, stored.feedback_since)
            )
        amounts = [
            (
                row.day,
                row.label or None,
                {"queries": row.queries, row.reason: row.queries, "confidence": row.confidence},
            )
            for row in counts
        ]
        amounts += [
            (
                row.day,
                row.given,
                {"feedback": row.total, **({"judged": row.total, "right": row.right} if row.given else {})},
            )
            for row in feedback
        ]
        by_day: dict[date | None, dict[str | None, Tally]] = defaultdict(
            lambda: defaultdict(lambda: defaultdict(float))
        )
        for day, label, amount in amounts:
            for tally in (by_day[day][label], by_day[None][label]):
                for measure, value in amount.items():
                    tally[measure] += value
        dates = [first + timedelta(days=offset) for offset in range(days)]
        listed = [DayFigures(day=day, **_with_classes(by_day[day])) for day in dates]
        return Revised(Stats(days=listed, **_with_classes(by_day[None])), project.revision)


def _no_counts() -> defaultdict[int, Counts]:
    return defaultdict(lambda: defaultdict(lambda: [0, 0]))


def _with_classes(tallies: dict[str | None, Tally]) -> dict[str, Any]:
    total: Tally = defaultdict(float)
    for tally in tallies.values():
        for measure, value in tally.items():
            total[measure] += value
    classes = [ClassFigures(label=label, **_figures(tally)) for label, tally in tallies.items()]
    return _figures(total) | {"classes": sorted(classes, key=lambda one: (-one.queries, one.label or ""))}


def _figures(tally: Tally) -> dict[str, Any]:
    def share(part: float, whole: str = "queries") -> float | None:
        return part / tally[whole] if tally[whole] else None

    return {
        "queries": int(tally["queries"]),
        "answered": share(tally["match"]),
        "ambiguous": share(tally["ambiguous"]),
        "refused": share(tally["out_of_scope"] + tally["no_classes"]),
        "mean_confidence": share(tally["confidence"]),
        "feedback": int(tally["feedback"]),
        "precision": share(tally["right"], "judged"),
    }
