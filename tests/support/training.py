"""Real workers, and what a test needs to follow a job."""

import os
import signal
import subprocess
import tempfile
from contextlib import suppress

import psutil
import pytest

from tests.support.databases import BACKENDS
from tests.support.server import INTENTLY, environment, eventually

LONG = bool(os.environ.get("INTENTLY_TEST_LONG"))
JOB_SECONDS = 900

# For the tests that train: one database is enough, and the last is PostgreSQL wherever there is one.
one_backend = pytest.mark.parametrize("backend", BACKENDS if LONG else BACKENDS[-1:])


class Worker:
    """`intently worker`, in a process group of its own. Use it in a `with`."""

    def __init__(self, database_url, **settings):
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [*INTENTLY, "worker"],
            env=environment(database_url, **settings),
            stdout=self._log,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    def attempt(self):
        """The process of the running job, once there is one."""
        return eventually(psutil.Process(self.process.pid).children, JOB_SECONDS)[0]

    def signal_all(self, number):
        os.killpg(self.process.pid, number)

    def log(self):
        return os.pread(self._log.fileno(), 1 << 24, 0).decode(errors="replace")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(ProcessLookupError):
            self.signal_all(signal.SIGKILL)
        self.process.wait()
        print(self.log())  # pytest shows it if the test fails
        self._log.close()


def has_ended(process):
    """An orphan stays a zombie where the first process reaps none, as in some containers."""
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def refreshed(client, job):
    return client.ok("GET", f"/admin/jobs/{job['id']}")


def job_when(client, job, condition):
    def poll():
        now = refreshed(client, job)
        assert condition(now) or now["status"] in ("queued", "running"), str(now)
        return now if condition(now) else None

    return eventually(poll, JOB_SECONDS, every=0.1)


def finished(client, job):
    return job_when(client, job, lambda now: now["finished_at"])


def models_of(client):
    return {model["id"]: model for model in client.ok("GET", "/admin/models")["items"]}


def activate(client, model_id):
    return client.ok("POST", f"/admin/models/{model_id}/activate")
