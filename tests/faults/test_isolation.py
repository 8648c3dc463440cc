"""One user's writes, uploads and abandoned work must not hold up another's."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx
import pytest
import sqlalchemy as sa

from tests.support.bank import BANK
from tests.support.console import wait_until_idle
from tests.support.databases import run_sql
from tests.support.server import Server, assert_problem, eventually
from tests.support.tiny import tiny_task


def locking(url, project):
    """A connection that holds the project's lock, and on SQLite the whole database's."""
    connection = sa.create_engine(url, poolclass=sa.NullPool).connect()
    connection.execute(sa.text("UPDATE projects SET name = name WHERE name = :name"), {"name": project})
    return connection


def test_a_query_that_lacks_encodings_waits_for_no_writer(database_url, tiny_settings):
    with Server(database_url, **tiny_settings) as server:
        client = server.client()
        client.teach(BANK)
        run_sql(database_url, "DELETE FROM encodings")
        with locking(database_url, client.project):
            assert client.classify("I lost my card")["label"] == "card_lost"


def test_writers_that_wait_for_one_project_leave_room_for_another(server, backend):
    if backend == "sqlite":  # it has one writer
        pytest.skip()
    stuck, free = server.client(), server.client()
    stuck.teach(BANK)
    with ThreadPoolExecutor(30) as pool:
        with locking(server.database_url, stuck.project):
            writes = [pool.submit(stuck.teach, {f"class {number}": ["hello"]}) for number in range(30)]
            waiting = (
                "SELECT 1 FROM pg_stat_activity "
                "WHERE datname = current_database() AND wait_event_type = 'Lock'"
            )
            eventually(lambda: run_sql(server.database_url, waiting))
            free.teach(BANK)
            assert not any(write.done() for write in writes)
        for write in writes:
            write.result()
    assert stuck.ok("GET", "/classes")["total"] == 34


def test_slow_uploads_block_no_other_body(server, client):
    head = b"POST /classes HTTP/1.1\r\nHost: localhost\r\nContent-Length: 4000000\r\n\r\n" + b" " * 50_000
    with ExitStack() as stack:
        for _ in range(20):
            stack.enter_context(socket.create_connection(("127.0.0.1", server.port))).sendall(head)
        client.ok("POST", "/classes", {"name": "large", "metadata": "x" * 200_000})


def test_an_evaluation_stops_when_its_client_leaves(server, client):
    client.teach(tiny_task())
    examples = [{"text": f"parcel number {number}", "label": "parcel"} for number in range(60_000)]
    with suppress(httpx.ReadTimeout):
        client.post("/evaluate", json={"examples": examples}, timeout=3)
    used = server.cpu_seconds()
    wait_until_idle(server)
    assert server.cpu_seconds() - used < 15  # the whole would take minutes


def test_metadata_has_a_limit_that_an_export_is_spared(client):
    large = {"name": "large", "metadata": "x" * 2**20}
    assert_problem(client.post("/classes", json=large), 422, "INTENTLY_MAX_METADATA_BYTES")
    client.ok(
        "POST", "/import", {"format_version": 1, "settings": {}, "classes": [{**large, "examples": []}]}
    )
    assert_problem(client.patch("/classes/large", json={"metadata": "y" * 2**20}), 422, "limit")
    assert client.ok("PATCH", "/classes/large", {"threshold": 0.5})["metadata"] == large["metadata"]
