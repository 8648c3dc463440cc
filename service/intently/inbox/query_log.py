"""Takes note of unsure queries in memory, and writes them down later, away from any request."""

import random
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TypeVar

import sqlalchemy as sa

from intently.inbox.intent_groups import UNSURE
from intently.inbox.redaction import mask
from intently.serving.answer_ids import AnswerId
from intently.serving.queries import Served
from intently.store import labelled_queries, projects, unused_hashes
from intently.store import query_log as stored
from intently.store.database import Database
from intently.store.projects import Project
from intently_models.engine import Outcome

T = TypeVar("T")

KEPT_QUERIES = 10_000  # in a project
# Of one project in a process. If the database cannot keep up, its further queries are not logged.
WAITING_QUERIES = 10_000
WAITING_CHARACTERS = 10_000_000
STORED_CHARACTERS = 100_000  # in one transaction, which on SQLite every project's writes wait for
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
        answers=[AnswerId.unverified(answer.id).nonce] if answer.id else [],
    )


def merged(project: Project, records: Iterable[stored.QueryRecord]) -> list[stored.QueryRecord]:
    """Masked if the project asks for that, and each text once."""
    by_text: dict[str, stored.QueryRecord] = {}
    for record in records:
        if project.log_redact and (masked := mask(record.text)).values:
            # Its vector is of the text with the numbers in it, so the inbox makes another.
            record.text, record.model_id, record.vector = masked.text, "", b""
            record.masked_values.update(*masked.values)
        if earlier := by_text.get(record.text):
            record.times += earlier.times
            earlier.masked_values |= record.masked_values
            record.masked_values = earlier.masked_values
            record.answers += earlier.answers[: LINKED_ANSWERS - 1]
        by_text[record.text] = record
    return list(by_text.values())


@dataclass
class _Waiting:
    """One project's queries, each with the project as it was when it was asked."""

    records: deque[tuple[Project, stored.QueryRecord]] = field(default_factory=deque)
    characters: int = 0
    flushing: threading.Lock = field(default_factory=threading.Lock)


class QueryLog:
    """Each project has its own buffer and lock, since masking long texts takes time."""

    def __init__(self, database: Database, kept: int = KEPT_QUERIES) -> None:
        self._database = database
        self._kept = kept
        self._waiting: defaultdict[str, _Waiting] = defaultdict(_Waiting)
        self._counting = threading.Lock()

    def observe(self, served: Served) -> None:
        project = served.view.project
        for outcome in served.outcomes if project.log_queries else ():
            is_unsure = outcome.answer.label is None or outcome.answer.confidence < UNSURE
            if not outcome.answer.automatic and (is_unsure or random.random() < project.log_sample):
                self._note(project, record_of(outcome))

    def flush(self, name: str | None = None, *, wait: bool = True) -> None:
        """Store what this process has observed, of one project or of all in turn.

        Without `wait`, the queries of a project that is being written stay for later.
        """
        names = list(self._waiting) if name is None else [name]
        flushes = deque(self._flush(self._waiting[name], wait) for name in names if name in self._waiting)
        while flushes:
            if next(flushes[0], False):
                flushes.rotate(-1)
            else:
                flushes.popleft()

    def expire(self) -> None:
        self._remove(stored.overdue, stored.expire)
        self._remove(labelled_queries.overdue, labelled_queries.expire)
        self._remove(unused_hashes.find, unused_hashes.remove)

    def _remove(
        self, find: Callable[[sa.Connection], dict[int, T]], remove: Callable[[sa.Connection, int, T], None]
    ) -> None:
        with self._database.read() as connection:
            by_project = find(connection)
        for project_id, found in by_project.items():
            with self._database.write() as connection:
                if projects.lock_if_free(connection, project_id):
                    remove(connection, project_id, found)

    def _note(self, project: Project, record: stored.QueryRecord) -> None:
        with self._counting:
            waiting = self._waiting[project.name]
            if len(waiting.records) < WAITING_QUERIES and waiting.characters < WAITING_CHARACTERS:
                waiting.characters += len(record.text)
                waiting.records.append((project, record))

    def _flush(self, waiting: _Waiting, wait: bool) -> Iterator[bool]:
        """Yields after each part. Queries that come meanwhile are for the next flush."""
        with waiting.flushing:  # another thread may be storing some that the caller means to read
            left = len(waiting.records)
        while left > 0:
            with waiting.flushing:
                if not (part := self._take_part(waiting)):
                    return
                project = part[0][0]
                if not self._store(project, merged(project, (record for _, record in part)), wait):
                    return
            left -= len(part)
            yield True

    def _take_part(self, waiting: _Waiting) -> list[tuple[Project, stored.QueryRecord]]:
        """Of queries between which the project was neither erased from nor given other rules."""
        part: list[tuple[Project, stored.QueryRecord]] = []
        with self._counting:
            records, enough = waiting.records, waiting.characters - STORED_CHARACTERS
            while records and waiting.characters > enough and (not part or _same(records[0][0], part[0][0])):
                part.append(records.popleft())
                waiting.characters -= len(part[-1][1].text)
        return part

    def _store(self, asked: Project, records: list[stored.QueryRecord], wait: bool) -> bool:
        """False if the project is being written, and they wait again."""
        with self._database.write() as connection:
            if wait:
                projects.lock_by_id(connection, asked.id)
            if project := projects.lock_if_free(connection, asked.id):
                if project.erased_revision == asked.erased_revision:  # or they may hold what was erased since
                    stored.add(connection, project.id, records)
                    stored.keep_newest(connection, project.id, self._kept)
            elif (found := projects.find(connection, asked.name)) and found.id == asked.id:
                for record in records:
                    self._note(asked, record)
                return False
        return True


def _same(first: Project, second: Project) -> bool:
    return all(
        getattr(first, name) == getattr(second, name) for name in ("id", "erased_revision", "log_redact")
    )
