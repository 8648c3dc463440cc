import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import sqlalchemy as sa

from intently.errors import Unavailable
from intently.store import jobs, projects
from intently.store.database import Database
from intently.store.jobs import LeaseLost
from intently.store.projects import Project

REPORT_SECONDS = 1


class Lease:
    """A job, as the process that works on it sees it. Every method raises LeaseLost once it is another's."""

    def __init__(self, database: Database, job_id: int, token: int) -> None:
        self._database = database
        self._reported_at = -math.inf
        with database.write() as connection:
            self.job = jobs.hold(connection, job_id, token)
            self.project_name = jobs.project_name(connection, self.job)
        # A further attempt adds to the seconds that the last one saved.
        self._seconds: dict[str, float] = dict((self.job.verdict or {}).get("seconds", {}))
        self._stage, self._timed_at = self.job.stage or "starting", time.monotonic()

    def record(self, connection: sa.Connection, **values: Any) -> None:
        """In the caller's transaction, which therefore commits only while the job is ours."""
        self._time_stage()
        if verdict := values.get("verdict", self.job.verdict):
            seconds = {stage: round(spent, 2) for stage, spent in self._seconds.items()}
            values["verdict"] = verdict | {"seconds": seconds}
        self.job = jobs.hold(connection, self.job.id, self.job.token, **values)

    def save(self, **values: Any) -> None:
        with self._database.write() as connection:
            self.record(connection, **values)

    def report(self, stage: str, progress: float) -> None:
        """Cheap enough for every step. Progress never goes back, not even in a second attempt."""
        self._time_stage()
        self._stage = stage
        if stage != self.job.stage or time.monotonic() - self._reported_at >= REPORT_SECONDS:
            self._reported_at = time.monotonic()
            with suppress(Unavailable):  # the work is kept if the database is back before the lease ends
                self.save(stage=stage, progress=max(self.job.progress, round(progress, 3)))

    @contextmanager
    def project_locked(self) -> Iterator[tuple[sa.Connection, Project]]:
        """Like every writer, it locks the project before the job, so that there is no deadlock."""
        with self._database.write() as connection:
            if not projects.lock_by_id(connection, self.job.project_id):
                raise LeaseLost
            yield connection, projects.get(connection, self.project_name)

    def _time_stage(self) -> None:
        before, self._timed_at = self._timed_at, time.monotonic()
        self._seconds[self._stage] = self._seconds.get(self._stage, 0) + self._timed_at - before
