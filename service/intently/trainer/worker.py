"""Takes jobs one at a time, and keeps each one's lease while a child process does the work.

This process loads no model and no PyTorch, so it is light while idle, and lives to report a child's death.
"""

import logging
import math
import socket
import subprocess
import time
import uuid
from contextlib import nullcontext, suppress

from intently.errors import Unavailable
from intently.process import children
from intently.settings import Settings
from intently.store import jobs
from intently.store.database import Database
from intently.store.jobs import LeaseLost, StoredJob
from intently.trainer.exports import exporting
from intently_models.artifact.extra import INSTALL_EXTRA, has_pytorch

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5
HEARTBEATS_PER_LEASE = 6
TIDYING_SECONDS = 10  # a job that has ended may still be pruning


def is_alive_here(database: Database) -> bool:
    """Whether a worker on this host, or in this container, has been heard from within its lease."""
    with database.read() as connection:
        return jobs.count_workers(connection, _host_prefix()) > 0


def _host_prefix() -> str:
    return f"{socket.gethostname()}/"


class Worker:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings
        self._id = _host_prefix() + uuid.uuid4().hex
        self._beat_at = -math.inf
        self._stopping = False
        self._has_pytorch = has_pytorch()
        jobs.limit_pauses(database, settings.job_lease_seconds)

    def run(self) -> None:
        """Until `stop`. A running job then goes back to the queue, for the next worker."""
        log.info("The trainer is waiting for jobs")
        if not self._has_pytorch:
            log.info("It has no PyTorch, so it takes no retrain. `%s` adds that", INSTALL_EXTRA)
        with exporting(self._database, self._settings) if self._has_pytorch else nullcontext():
            while not self._stopping:
                with suppress(Unavailable):
                    self._beat()
                    if job := self._claim():
                        self._supervise(job)
                        continue
                time.sleep(POLL_SECONDS)
        with suppress(Unavailable), self._database.write() as connection:
            jobs.announce(connection, self._id, 0)

    def stop(self) -> None:
        """Safe in a signal handler."""
        self._stopping = True

    def _claim(self) -> StoredJob | None:
        with self._database.read() as connection:  # an idle worker leaves SQLite's one write lock alone
            if not jobs.any_waiting(connection, self._has_pytorch):
                return None
        with self._database.write() as connection:
            lease, attempts = self._settings.job_lease_seconds, self._settings.job_attempts
            return jobs.claim(connection, lease, attempts, self._has_pytorch)

    def _supervise(self, job: StoredJob) -> None:
        log.info("Job %d (%s) begins its attempt %d", job.id, job.kind, job.attempts)
        with children.running("intently.trainer.attempt", job.id, job.token) as child:
            self._keep_lease(job, child)
            status = child.returncode
        failure = children.cause_of_death(status) if status and not self._stopping else None
        with suppress(LeaseLost), self._database.write() as connection:
            jobs.release(connection, job, failure)
            log.warning("Job %d goes back to the queue. %s", job.id, failure or "This worker is stopping.")

    def _keep_lease(self, job: StoredJob, child: subprocess.Popen[bytes]) -> None:
        try:
            while not (children.has_ended(child, POLL_SECONDS) or self._stopping):
                with suppress(Unavailable):
                    self._beat(job)
        except LeaseLost:
            children.has_ended(child, TIDYING_SECONDS)

    def _beat(self, job: StoredJob | None = None) -> None:
        lease = self._settings.job_lease_seconds
        if time.monotonic() - self._beat_at >= lease / HEARTBEATS_PER_LEASE:
            with self._database.write() as connection:
                jobs.announce(connection, self._id, lease, self._has_pytorch)
                if job:
                    jobs.renew(connection, job, lease)
            self._beat_at = time.monotonic()
