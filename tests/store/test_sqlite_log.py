"""SQLite's write-ahead log, when several processes have the database open."""

import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa

from intently.schemas.common import Target
from intently.schemas.history import EraseRequest
from intently.store import database as databases
from tests.support.services import new_service, store

pytestmark = pytest.mark.parametrize("backend", ["sqlite"])

TRY_THE_LOCK = "import sys, filelock; filelock.FileLock(sys.argv[1]).acquire(0)"


def erase(service):
    return service.eraser.run(Target(), EraseRequest(containing="Grünwald"))


def is_in_the_files(service):
    path = Path(service.database.url.database)
    return any(b"nwald" in file.read_bytes() for file in path.parent.glob(f"{path.name}*"))


def open_read(service):
    connection = sqlite3.connect(service.database.url.database, isolation_level=None)
    connection.execute("BEGIN")
    connection.execute("SELECT * FROM projects").fetchall()
    return closing(connection)


def test_no_other_process_can_write_during_a_commit_or_a_checkpoint(service):
    """That is what the WAL-reset bug needs. A commit may end in a checkpoint of SQLite's own."""
    store(service, {"vip": ["Ms Grünwald"]})
    is_locked = {}

    def try_the_lock(step):
        command = [sys.executable, "-c", TRY_THE_LOCK, f"{service.database.url.database}.lock"]
        is_locked.setdefault(step, set()).add(
            b"Timeout" in subprocess.run(command, capture_output=True).stderr
        )

    @sa.event.listens_for(service.database.engine, "before_cursor_execute")
    def before(_connection, _cursor, statement, *_):
        if statement.startswith(("VACUUM", "PRAGMA wal_checkpoint")):
            try_the_lock(statement)

    sa.event.listen(service.database.engine, "commit", lambda _: try_the_lock("commit"))
    erase(service)
    try_the_lock("idle")
    steps = ("commit", "VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)")
    assert is_locked == {step: {True} for step in steps} | {"idle": {False}}


def test_a_server_purges_what_another_process_erased_during_a_read(service, database_url, monkeypatch):
    monkeypatch.setattr(databases, "SQLITE_READER_SECONDS", 0)
    store(service, {"vip": ["Ms Grünwald"]})
    with open_read(service):
        with new_service(database_url) as command:
            assert "long read" in erase(command).warnings[0]
        assert not service.database.purge_log()
    assert service.database.purge_log()
    assert not is_in_the_files(service)


def test_an_erasure_that_waits_for_a_reader_holds_up_no_write(service, monkeypatch):
    monkeypatch.setattr(databases, "SQLITE_READER_SECONDS", 60)
    store(service, {"vip": ["Ms Grünwald"]})
    with ThreadPoolExecutor(1) as pool:
        with open_read(service):
            erasing = pool.submit(erase, service)
            while not service.projects.row("default").erased_revision:
                store(service, {"greet": ["hello"]}, project="other")
            for number in range(10):
                store(service, {"greet": [f"hello {number}"]}, project="other")
            assert not erasing.done()
        assert erasing.result().warnings == []
    assert not is_in_the_files(service)
