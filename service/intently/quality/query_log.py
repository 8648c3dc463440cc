"""Takes note of unsure queries in memory, and writes them down later, away from any request."""

import threading
from collections import defaultdict, deque
from datetime import UTC, datetime

from intently.classify.pipeline import Outcome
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
        self._waiting: deque[tuple[int, stored.Sighting]] = deque(maxlen=WAITING_QUERIES)
        self._flushing = threading.Lock()

    def observe(self, outcome: Outcome) -> None:
        answer = outcome.answer
        if outcome.project.log_queries and (answer.label is None or answer.confidence < UNSURE):
            sighting = stored.Sighting(
                text=outcome.text,
                times=1,
                last_seen=datetime.now(UTC),
                guess=answer.ranking[0].label if answer.ranking else None,
                confidence=answer.confidence,
                reason=answer.reason,
                model_id=answer.model,
                vector=outcome.vector.astype("<f2").tobytes(),
            )
            self._waiting.append((outcome.project.id, sighting))

    def flush(self) -> None:
        """When it returns, all that this process observed before is in the database."""
        with self._flushing:
            sightings: dict[int, dict[str, stored.Sighting]] = defaultdict(dict)
            for _ in range(len(self._waiting)):
                project_id, sighting = self._waiting.popleft()
                if earlier := sightings[project_id].get(sighting.text):
                    sighting.times += earlier.times
                sightings[project_id][sighting.text] = sighting
            for project_id, by_text in sightings.items():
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
