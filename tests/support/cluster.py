"""A PostgreSQL of a test's own, which it may crash."""

import os
import resource
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.support.server import free_port


def _program(name):
    """Debian keeps the server's programs off the PATH."""
    found = shutil.which(name) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None)
    assert found, f"This test starts a PostgreSQL of its own, and needs {name} on the PATH."
    return found


class Cluster:
    """On loopback, with `fsync` on. Use it in a `with`."""

    def __init__(self):
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        self._port = free_port()
        self.url = f"postgresql+psycopg://intently@127.0.0.1:{self._port}/postgres"

    def start(self, file_bytes=None):
        """With `file_bytes`, no file of its can grow past that size."""

        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, file_bytes))

        options = f"-h 127.0.0.1 -p {self._port} -k ''"
        self._run("pg_ctl", "start", "-l", "log", "-o", options, preexec_fn=limit if file_bytes else None)

    def stop(self, mode="fast"):
        """The mode `immediate` is a crash: the next start recovers from the log."""
        self._run("pg_ctl", "stop", "-m", mode)

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="intently-cluster-"))
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", *"-U intently -A trust -E UTF8 --locale C --no-sync --wal-segsize 1".split())  # noqa: SIM905
        self.start()
        return self

    def __exit__(self, *_):
        if (self._folder / "data" / "postmaster.pid").exists():
            self.stop("immediate")
        shutil.rmtree(self._folder)

    def _run(self, name, *arguments, **options):
        command = [_program(name), "-D", "data", *arguments]
        subprocess.run(
            command, cwd=self._folder, user=self._user, stdout=subprocess.DEVNULL, check=True, **options
        )
