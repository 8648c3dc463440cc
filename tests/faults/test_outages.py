"""The database restarts, turns read-only or is damaged; the disk fills; the cache is empty or cut short."""

import resource
import sqlite3
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from random import Random

import pytest
import sqlalchemy as sa

from intently.errors import Invalid, Unavailable
from intently.settings import MEGABYTE
from intently.store.migrate import open_database
from intently_models.runtime.prepared import ENCODER_GRAPH
from tests.faults.reference import Author, write_until_unanswered
from tests.support.cluster import Cluster
from tests.support.databases import BACKENDS, fresh_database, run_sql
from tests.support.server import Server, assert_problem, eventually, without_id
from tests.support.services import answers, new_service, store
from tests.support.tiny import tiny_task
from tests.support.training import LONG, one_backend

postgres_only = pytest.mark.parametrize("backend", BACKENDS[1:])


def fill(client, kilobytes):
    """Adds classes until one is refused. Returns that answer, and how many were taken."""
    for number in range(200):
        metadata = Random(number).randbytes(512 * kilobytes).hex()
        response = client.post("/classes", json={"name": f"filler {number}", "metadata": metadata})
        if not response.is_success:
            return response, number
    raise AssertionError("The disk never filled.")


@postgres_only
def test_the_database_restarts_under_traffic(backend, tiny_settings, store_models):
    with Cluster() as cluster, ThreadPoolExecutor(4) as pool:
        models, statuses, done = store_models(cluster.url), Counter(), threading.Event()
        with Server(cluster.url, **tiny_settings) as server:
            reader, authors = server.client(), [Author(server.client(), models, seed) for seed in range(3)]
            reader.teach(tiny_task())
            before = reader.classify("a pizza please")

            def read():
                while not done.wait(0.01):
                    response = reader.post("/classify", json={"text": "a pizza please"})
                    assert response.status_code == 503 or without_id(response.json()) == before, response.text
                    statuses[response.status_code] += 1

            reading = pool.submit(read)
            try:
                for mode in ["immediate", "fast"] * (10 if LONG else 1):
                    writing = [pool.submit(write_until_unanswered, author) for author in authors[1:]]
                    try:
                        for _ in range(15):
                            authors[0].write()
                        writing.append(pool.submit(write_until_unanswered, authors[0]))
                    finally:
                        cluster.stop(mode)
                    assert all("database" in task.result() for task in writing)
                    assert_problem(reader.get("/ready"), 503, "database")
                    cluster.start()
                    eventually(lambda: reader.get("/ready").is_success)
                    for author in authors:
                        author.check()
                        author.check_answer()
            finally:
                done.set()
            reading.result()
            assert reader.classify("a pizza please") == before
    print(f"{sum(author.acknowledged for author in authors)} acknowledged writes; queries: {dict(statuses)}")


def test_a_full_disk_refuses_writes_until_there_is_room(tmp_path, tiny_settings):
    """A limit on the size of the server's files stands for the disk."""
    with Server(f"sqlite:///{tmp_path}/db", **tiny_settings) as server:
        client = server.client()
        client.teach(tiny_task())
        before = client.classify("a pizza please")["ranking"][0]["label"]
        size = max(path.stat().st_size for path in tmp_path.iterdir()) + MEGABYTE
        unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, unlimited[1]))

        refusal, taken = fill(client, 200)
        assert_problem(refusal, 503, "disk")
        assert_problem(client.post("/import", files={"file": b"a" * (size + MEGABYTE)}), 503, "disk is full")
        assert client.classify("a pizza please")["ranking"][0]["label"] == before

        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, unlimited)
        assert client.ok("GET", "/classes", q="filler")["total"] == taken
        assert client.teach({"new": ["there is room again"]})["revision"] == taken + 2
        assert run_sql(server.database_url, "PRAGMA integrity_check") == [("ok",)]


@postgres_only
def test_so_does_a_full_disk_under_postgresql(backend, tiny_settings):
    with Cluster() as cluster:
        cluster.stop()
        cluster.start(file_bytes=4 * MEGABYTE)
        with Server(cluster.url, **tiny_settings) as server:
            client = server.client()
            client.teach(tiny_task())
            refusal, taken = fill(client, 500)
            assert_problem(refusal, 503, "disk")
            assert client.classify(tiny_task()["food"][0])["label"] == "food"
            cluster.stop()
            cluster.start()
            eventually(lambda: client.get("/ready").is_success)
            assert client.teach({"new": ["there is room again"]})["revision"] == taken + 2


@postgres_only
def test_a_read_only_database_still_answers_queries(database_url, tiny_settings):
    """As a standby does after a failover, and many a hosted database whose disk is nearly full."""
    with new_service(database_url, **tiny_settings) as service:
        store(service, tiny_task())
    run_sql(database_url, "DELETE FROM encodings")
    name = sa.make_url(database_url).database
    run_sql(database_url, f"ALTER DATABASE {name} SET default_transaction_read_only = on")
    with new_service(database_url, **tiny_settings) as service:
        assert answers(service, tiny_task()["food"][:1])[0].label == "food"
        with pytest.raises(Unavailable, match="read-only"):
            store(service, {"new": []})


@postgres_only
def test_a_database_must_be_able_to_hold_any_text(backend, tmp_path, tiny_settings):
    with fresh_database(backend, tmp_path, "LATIN1") as url, pytest.raises(Invalid, match="LATIN1"):
        open_database(url)
    # What `initdb` makes where no locale is set.
    with fresh_database(backend, tmp_path, "SQL_ASCII") as url, new_service(url, **tiny_settings) as service:
        store(service, {"تحية": ["🙏"], "food": ["pizza"]})
        assert answers(service, ["🙏"])[0].label == "تحية"


def test_a_damaged_file_or_an_old_sqlite_is_named(tmp_path, monkeypatch):
    path, url = tmp_path / "db", f"sqlite:///{tmp_path}/db"
    path.write_text("text,label\n" * 100)
    with pytest.raises(Unavailable, match="not a database"):
        open_database(url)

    path.unlink()
    with closing(open_database(url)) as database:
        database.close()
        path.write_bytes(path.read_bytes()[:8192])
        with pytest.raises(Unavailable, match="malformed"):
            database.ping()

    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(Invalid, match=r"3\.35"):
        open_database(url)


@one_backend
def test_two_servers_start_on_nothing_and_a_truncated_cache_is_repaired(database_url, tiny, tmp_path):
    cache = tmp_path / "cache"
    first, second = (Server(database_url, model=tiny, cache_dir=cache) for _ in range(2))
    second.launch()
    with first, second:
        first.client("shared").teach(tiny_task())
        before = second.client("shared").classify("a pizza please", explain=True)
        assert first.client("shared").classify("a pizza please", explain=True) == before

    [graph] = cache.rglob(ENCODER_GRAPH)
    whole = graph.read_bytes()
    graph.write_bytes(whole[: len(whole) // 2])
    with new_service(database_url, model=str(tiny), cache_dir=cache) as service:
        [after] = answers(service, ["a pizza please"], "shared", explain=True)
    assert (without_id(after.model_dump(mode="json")), graph.read_bytes()) == (before, whole)
