"""Restarts, kills, replicas, and a database that goes away."""

import itertools
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

from tests.support.bank import BANK, PARAPHRASES
from tests.support.databases import BACKENDS
from tests.support.relay import Relay
from tests.support.server import Server, assert_problem, eventually, run_cli, without_id
from tests.support.training import LONG


def test_a_kill_loses_nothing_acknowledged_and_changes_no_answer(database_url):
    with Server(database_url, "--demo") as server, ThreadPoolExecutor(1) as pool:
        demo, busy, acknowledged = server.client("demo"), server.client(), []

        def ask():
            return [
                demo.classify_all(list(PARAPHRASES), explain=True, retriever=r) for r in ("faiss", "hybrid")
            ]

        def write_until_killed():
            with suppress(httpx.TransportError):
                for n in itertools.count():
                    busy.teach({f"{n} {half}": [f"text {n}", f"other {half}"] for half in "ab"})
                    acknowledged.append(n)

        assert ask()[0][0]["label"] == "card_lost"
        demo.ok("DELETE", "/classes/greeting")
        before = ask()
        writing = pool.submit(write_until_killed)
        eventually(lambda: len(acknowledged) >= 10)
        server.kill()
        writing.result()
        server.start()

        assert ask() == before  # so the demo was not seeded again, either
        stored = busy.ok("GET", "/classes", limit=1000)["items"]
        assert len(stored) - 2 * len(acknowledged) in (0, 2)
        assert {item["example_count"] for item in stored} == {2}

        printed = run_cli(
            database_url, "classify", "--project", "demo", "--explain", input="\n\n".join(PARAPHRASES)
        )
        assert [without_id(json.loads(line)) for line in printed.stdout.splitlines()] == before[0]


def test_replicas_that_start_together_never_answer_from_the_past(database_url):
    first, second = Server(database_url), Server(database_url, "--workers", 2)
    second.launch()
    with first, second:
        clients = [first.client("shared"), second.client("shared")]
        clients[1].headers["Connection"] = "close"  # so that either worker may get each request
        for n in range(1000 if LONG else 20):
            writer, reader = clients[n % 2], clients[1 - n % 2]
            revision = writer.teach({f"class {n}": ["the text"]})["revision"]
            answer = reader.classify("the text")
            assert (answer["label"], answer["revision"]) == (f"class {n}", revision)
            writer.ok("DELETE", f"/classes/class {n}")
            assert reader.classify("the text")["ranking"] == []

        # The same name at the same revision, but another project.
        for label in ("old", "new"):
            clients[1].ok("DELETE", "/projects/shared")
            clients[1].teach({label: ["the text"]})
            assert clients[0].classify("the text")["label"] == label
        clients[1].ok("DELETE", "/projects/shared")
        assert_problem(clients[0].post("/classify", json={"text": "the text"}), 404)


@pytest.mark.parametrize("backend", [backend for backend in BACKENDS if backend != "sqlite"])
@pytest.mark.parametrize("serve_stale", [False, True])
def test_the_service_outlives_its_database(database_url, serve_stale):
    with Relay(database_url) as relay, Server(relay.url, serve_stale=serve_stale) as server:
        client = server.client()
        client.teach(BANK)
        before = client.classify("I lost my card")
        relay.unplug()

        if serve_stale:
            assert client.classify("I lost my card") == before | {"stale": True}
            assert client.classify("I lost my card", retriever="bm25")["stale"] is True
        else:
            assert_problem(client.post("/classify", json={"text": "I lost my card"}), 503, "database")
        assert_problem(client.post("/classes", json={"name": "new"}), 503)
        assert_problem(client.get("/ready"), 503)
        assert client.get("/health").status_code == 200

        relay.plug()
        eventually(lambda: client.get("/classes").is_success)
        assert client.classify("I lost my card") == before


def test_a_full_queue_is_a_429_and_drains(tmp_path):
    with Server(f"sqlite:///{tmp_path}/db", max_waiting_texts=256) as server, ThreadPoolExecutor(4) as pool:
        client = server.client()
        client.teach(BANK)
        posts = [pool.submit(client.post, "/classify/batch", json={"texts": ["hi"] * 256}) for _ in range(4)]
        by_status = {post.result().status_code: post.result() for post in posts}
        assert set(by_status) == {200, 429}
        assert_problem(by_status[429], 429, "waiting")
        assert by_status[429].headers["retry-after"] == "1"
        assert client.classify("what is my balance")["label"] == "balance"


@pytest.mark.parametrize(
    ("arguments", "settings", "advice"),
    [
        (["serve", "--model", "nope"], {}, "neither a built-in model"),
        (["migrate"], {"max_batch": "many"}, "INTENTLY_MAX_BATCH"),
        (["migrate", "--database-url", "intently.db"], {}, "sqlite:///PATH"),
        (["keys", "create", "--project", "a b"], {}, "pattern"),
        (["classify", "--project", "nope", "hi"], {}, "no project 'nope'"),
    ],
)
def test_a_command_says_what_is_wrong_in_one_line(tmp_path, arguments, settings, advice):
    result = run_cli(f"sqlite:///{tmp_path}/db", *arguments, **settings)
    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    assert advice in line
