"""`kill -9` of the server. That of the trainer is in tests/trainer/test_faults.py."""

import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from intently.store.migrate import open_database
from tests.faults.reference import WRITES, Author, write_until_unanswered
from tests.support.databases import fresh_database, is_writing, run_sql, table_names
from tests.support.server import Server, eventually
from tests.support.training import LONG

KILLS, MIGRATION_KILLS = (100, 5) if LONG else (3, 1)
DURING = [[Author.import_file], [Author.switch], list(WRITES)]


def freeze_inside_a_transaction(server, random):
    """Checks the server every few milliseconds, while it is stopped, until it has a write open."""
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:  # else the writers have failed, and will say why
        assert server.process.poll() is None, server.log()
        server.process.send_signal(signal.SIGSTOP)
        if is_writing(server.database_url):
            return True
        server.process.send_signal(signal.SIGCONT)
        time.sleep(random.uniform(0, 0.005))
    return False


def test_kills_lose_nothing_acknowledged_and_leave_nothing_half_done(
    database_url, tiny_settings, store_models
):
    models, random, seen = store_models(database_url), Random(0), Counter()
    with Server(database_url, **tiny_settings) as server, ThreadPoolExecutor(3) as pool:
        authors = [Author(server.client(), models, seed) for seed in range(3)]
        for kill in range(KILLS):
            for author in authors:  # so that a switch has texts to encode
                author.write(Author.import_file)
            writing = [pool.submit(write_until_unanswered, author, *DURING[kill % 3]) for author in authors]
            try:
                time.sleep(random.uniform(0, 0.3))
                if kill % 4 != 3:
                    seen["kills inside a transaction"] += freeze_inside_a_transaction(server, random)
            finally:
                server.kill()
            for task in writing:
                task.result()
            eventually(lambda: not is_writing(database_url))
            server.start()
            for author in authors:
                seen["unanswered writes"] += len(author.possible)
                seen["of which were committed"] += author.check()
                author.check_answer()
    print(
        f"{KILLS} kills, {sum(author.acknowledged for author in authors)} acknowledged writes, {dict(seen)}"
    )
    assert seen["kills inside a transaction"] == KILLS - KILLS // 4
    if database_url.startswith("sqlite"):
        assert run_sql(database_url, "PRAGMA integrity_check") == [("ok",)]
        assert run_sql(database_url, "PRAGMA foreign_key_check") == []


@pytest.mark.parametrize("route", ["/revert", "/promote", "/erase"])
def test_a_killed_revert_promotion_or_erasure_is_all_or_nothing(database_url, tiny_settings, route):
    def export(client):
        return client.ok("GET", "/export", format="json"), client.classify("text 7")["label"]

    with Server(database_url, **tiny_settings) as server, Server(database_url, **tiny_settings) as replica:
        client, source = server.client(), server.client()
        watcher = replica.client(client.project)
        for one in (client, source):
            one.teach({"kept": ["hello"]})
        client.ok("POST", "/examples", {"label": None, "texts": [f"text {number}" for number in range(3000)]})
        client.ok(
            "PATCH",
            "/examples/" + str(client.ok("GET", "/examples", text="text 7")["items"][0]["id"]),
            {"label": "kept"},
        )
        before, after = export(watcher), export(source)
        body = {"/revert": {"to": 1}, "/promote": {"from": source.project}, "/erase": {"containing": "text"}}[
            route
        ]
        for one in (server, replica):  # so that the write which is caught is no flush of counts
            one.client().get("/stats")
        with ThreadPoolExecutor(1) as pool:
            pool.submit(client.post, route, json=body)
            assert freeze_inside_a_transaction(server, Random(0))
            server.kill()
        eventually(lambda: not is_writing(database_url))
        assert export(watcher) in (before, after)
        server.start()
        client.ok("POST", route, body)
        assert export(watcher) == after


def test_a_kill_during_the_migration_leaves_the_schema_as_it_was(backend, tmp_path, tiny_settings):
    random, undone = Random(0), 0
    while undone < MIGRATION_KILLS:
        with fresh_database(backend, tmp_path) as url:
            server = Server(url, **tiny_settings)
            server.launch()
            try:
                eventually(lambda: is_writing(url) or table_names(url), 120, every=0.002)
                time.sleep(random.uniform(0, 0.02) * LONG)
            finally:
                server.kill()
            eventually(lambda: not is_writing(url))
            left = table_names(url)
            open_database(url).close()
            assert left in (set(), table_names(url))
            assert run_sql(url, "SELECT name FROM projects") == [("default",)]
            undone += not left  # else the kill came too late
