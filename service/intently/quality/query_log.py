"""Takes note of unsure queries in memory, and writes them down later, away from any request."""

import threading
from collections import defaultdict, deque
from datetime import UTC, datetime

from intently.serving.queries import Served
from intently.store import projects
from intently.store import query_log as stored
from intently.store.database import Database

UNSURE = 0.7  # a query below this confidence is logged even if it got a label
KEPT_QUERIES = 10_000  # in a project
WAITING_QUERIES = 10_000  # in a process; if the database cannot keep up, the oldest are lost
FLUSH_SECONDS = 1
EXPIRE_SECONDS = 60


class QueryLog:
    def __init__(self, database: Database, kept: int = KEPT_QUERIES) -> None:
        self._database = database
        self._kept = kept
        self._waiting: deque[tuple[int, stored.QueryRecord]] = deque(maxlen=WAITING_QUERIES)
        self._flushing = threading.Lock()

    def observe(self, served: Served) -> None:
        project = served.view.project
        for outcome in served.outcomes if project.log_queries else ():
            answer = outcome.answer
            if answer.label is not None and answer.confidence >= UNSURE:
                continue
            record = stored.QueryRecord(
                text=outcome.text,
                times=1,
                last_seen=datetime.now(UTC),
                guess=answer.ranking[0].label if answer.ranking else None,
                confidence=answer.confidence,
                reason=answer.reason,
                model_id=answer.model,
                vector=outcome.vector.astype("<f2").tobytes(),
            )
            self._waiting.append((project.id, record))

    def flush(self) -> None:
        """When it returns, all that this process observed before is in the database."""
        with self._flushing:
            records: dict[int, dict[str, stored.QueryRecord]] = defaultdict(dict)
            for _ in range(len(self._waiting)):
                project_id, record = self._waiting.popleft()
                if earlier := records[project_id].get(record.text):
                    record.times += earlier.times
                records[project_id][record.text] = record
            for project_id, by_text in records.items():
                with self._database.write() as connection:
                    if projects.lock_by_id(connection, project_id):
                        stored.add(connection, project_id, list(by_text.values()), self._kept)

    def expire(self) -> None:
        with self._database.read() as connection:
            overdue = stored.overdue(connection)
        for project_id, before in overdue.items():
            with self._database.write() as connection:
                if projects.lock_by_id(connection, project_id):
                    stored.expire(connection, project_id, before)
