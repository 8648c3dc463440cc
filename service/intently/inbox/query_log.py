"""Takes note of unsure queries in memory, and writes them down later, away from any request."""

import random
import threading
from collections import defaultdict, deque
from collections.abc import Iterable
from datetime import UTC, datetime

from intently.inbox.redaction import redact
from intently.serving.answer_ids import AnswerId
from intently.serving.queries import Served
from intently.store import projects
from intently.store import query_log as stored
from intently.store.database import Database
from intently.store.projects import Project
from intently_models.engine import Outcome

UNSURE = 0.7  # a query below this confidence is logged even if it got a label
KEPT_QUERIES = 10_000  # in a project
WAITING_QUERIES = 10_000  # in a process; if the database cannot keep up, the oldest are lost
WAITING_CHARACTERS = 50_000_000
LINKED_ANSWERS = 20  # of one text in one flush
FLUSH_SECONDS = 1
EXPIRE_SECONDS = 60


def record_of(outcome: Outcome, times: int = 1) -> stored.QueryRecord:
    answer = outcome.answer
    return stored.QueryRecord(
        text=outcome.text,
        times=times,
        last_seen=datetime.now(UTC),
        guess=answer.ranking[0].label if answer.ranking else None,
        confidence=answer.confidence,
        reason=answer.reason,
        model_id=answer.model,
        vector=outcome.vector.astype("<f2").tobytes(),
        answers=[AnswerId.parse(answer.id).nonce] if answer.id else [],
    )


def merged(project: Project, records: Iterable[stored.QueryRecord]) -> list[stored.QueryRecord]:
    """Masked if the project asks for that, and each text once."""
    by_text: dict[str, stored.QueryRecord] = {}
    for record in records:
        if project.log_redact and (masked := redact(record.text)) != record.text:
            # Its vector is of the text with the numbers in it, so the inbox makes another.
            record.text, record.model_id, record.vector = masked, "", b""
        if earlier := by_text.get(record.text):
            record.times += earlier.times
            record.answers += earlier.answers[: LINKED_ANSWERS - 1]
        by_text[record.text] = record
    return list(by_text.values())


class QueryLog:
    def __init__(self, database: Database, kept: int = KEPT_QUERIES) -> None:
        self._database = database
        self._kept = kept
        self._waiting: deque[tuple[Project, stored.QueryRecord]] = deque(maxlen=WAITING_QUERIES)
        self._characters = 0  # since the last flush
        self._flushing = threading.Lock()

    def observe(self, served: Served) -> None:
        project = served.view.project
        for outcome in served.outcomes if project.log_queries else ():
            is_unsure = outcome.answer.label is None or outcome.answer.confidence < UNSURE
            if (is_unsure or random.random() < project.log_sample) and self._characters < WAITING_CHARACTERS:
                self._characters += len(outcome.text)
                self._waiting.append((project, record_of(outcome)))

    def flush(self, *, wait: bool = True) -> None:
        """Store what this process has observed. Without `wait`, that of busy projects stays for later."""
        with self._flushing:
            records: dict[Project, list[stored.QueryRecord]] = defaultdict(list)
            latest: dict[tuple[int, int], Project] = {}
            self._characters = 0
            for _ in range(len(self._waiting)):
                project, record = self._waiting.popleft()
                records[latest.setdefault((project.id, project.erased_revision), project)].append(record)
            for project, own in records.items():
                self._store(project, merged(project, own), wait)

    def expire(self) -> None:
        with self._database.read() as connection:
            overdue = stored.overdue(connection)
        for project_id, before in overdue.items():
            with self._database.write() as connection:
                if projects.lock_if_free(connection, project_id):
                    stored.expire(connection, project_id, before)

    def _store(self, asked: Project, records: list[stored.QueryRecord], wait: bool) -> None:
        with self._database.write() as connection:
            if wait:
                projects.lock_by_id(connection, asked.id)
            if project := projects.lock_if_free(connection, asked.id):
                if project.erased_revision == asked.erased_revision:  # or they may hold what was erased since
                    stored.add(connection, project.id, records)
                    stored.keep_newest(connection, project.id, self._kept)
            elif (found := projects.find(connection, asked.name)) and found.id == asked.id:
                self._waiting.extendleft((asked, record) for record in records)
