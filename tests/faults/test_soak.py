"""Rounds of the same mixed traffic. Its texts never repeat, so whatever is kept for each one shows."""

import itertools
import re
import signal
import sys
import time
from random import Random
from statistics import linear_regression, median

import psutil

from tests.faults.reference import TEXTS, Author
from tests.support.server import Server, eventually
from tests.support.services import new_service
from tests.support.training import LONG, one_backend

ROUNDS, TURNS, TURN_SECONDS = (20, 120, 0.5) if LONG else (16, 20, 0)
WARM_UP_ROUNDS = 6  # psycopg prepares a statement, and keeps it, once it has run five times
CACHE_MB = 4 if LONG else 0  # full after the warm-up; the default would take hours
CACHED_WORDS = 4096
PADDING = " " * 200_000  # makes a body that is kept show in resident memory
MOST_GROWTH = {  # a round
    "objects": 4 * TURNS,  # a turn has over five requests, so one object kept for each exceeds this
    "kilobytes": 50 * TURNS,
    "open files": 0.5,  # a pool may still open a connection or a thread now and then
    "threads": 0.5,
}


def resources(server):
    """Resident memory is too coarse for a small leak, so the server also counts its objects."""

    def counts():
        return re.findall(r"Allocated blocks: (\d+)", server.log())

    process, earlier = psutil.Process(server.process.pid), len(counts())
    process.send_signal(signal.SIGUSR1)
    [objects] = eventually(lambda: counts()[earlier:])
    return {
        "objects": int(objects),
        "kilobytes": process.memory_info().rss >> 10,
        "open files": process.num_fds(),
        "threads": process.num_threads(),
    }


def steady_growth(values):
    """A leak shows overall and in most rounds. A statement that is compiled late shows in only one."""
    steps = [after - before for before, after in itertools.pairwise(values)]
    return min(median(steps), linear_regression(range(len(values)), values).slope)


def run_round(client, authors, serial):
    """It leaves as many classes and examples as the round before, so nothing has a reason to grow."""
    random, started = Random(0), time.monotonic()

    def text():
        return f"{random.choice(TEXTS)} {next(serial)}"

    for seed, author in enumerate(authors):
        author.random.seed(seed)
    for turn in range(TURNS):
        client.ok("PUT", f"/classes/class {turn % 50}", {"examples": [text(), text()]})
        client.classify(text(), retriever=random.choice(["faiss", "bm25", "hybrid"]), explain=turn % 2 == 0)
        client.classify_all([text() for _ in range(4)])
        assert client.post("/classify", content=f'{{"text": "{text()}"}}{PADDING}').status_code == 200
        assert client.post("/classify", json={"text": text(), "top_k": 0}).status_code == 422
        if turn % 2:
            author = random.choice(authors)
            author.write()
            author.check_answer()
        time.sleep(max(0, started + (turn + 1) * TURN_SECONDS - time.monotonic()))
    for author in authors:
        author.check()
        author.write(Author.delete_project)
    for path in ("/metrics", "/ready", "/conflicts", "/export", "/review"):
        assert client.get(path).status_code == 200
    client.ok("POST", "/evaluate", {"max_examples": 10, "folds": 2})
    assert client.post("/import", content=b"\xff" * 1_000_000).status_code == 422


def test_a_leak_is_told_from_a_cache_that_fills():
    assert steady_growth([0, 400, 200, 390, 800, 650]) > 100
    assert steady_growth([0, 0, 0, 900, 900, 900]) == 0


@one_backend
def test_no_resource_grows_from_round_to_round(database_url, model_settings, request, monkeypatch):
    monkeypatch.setattr("tests.support.server.INTENTLY", [sys.executable, "-m", "tests.faults.metered"])
    monkeypatch.chdir(request.config.rootpath)
    other_model = request.getfixturevalue("other_model") if LONG else request.getfixturevalue("variants")[0]
    with new_service(database_url, **model_settings) as service:
        models = [service.models.default_id, service.models.store(other_model)]
        service.models.load(models[1])
    with Server(database_url, encoding_cache_mb=CACHE_MB, no_trainer=not LONG, **model_settings) as server:
        client, serial, samples = server.client(), itertools.count(10**6), []
        authors = [Author(server.client(name), models, name) for name in ("default", "second")]
        client.ok("PATCH", f"/projects/{client.project}", {"log_queries": True})
        client.ok("POST", f"/admin/models/{models[1]}/activate")  # so that both models are always in memory
        # Bounded caches grow until they are full, which would look like a leak.
        for _ in range(CACHED_WORDS // 1024):
            client.classify_all([" ".join(map(str, itertools.islice(serial, 8))) for _ in range(128)])
        for _ in range(ROUNDS):
            run_round(client, authors, serial)
            samples.append(min((resources(server) for _ in range(3)), key=lambda one: one["objects"]))
        requests = server.log().count('"message": "request"')
        assert '"level": "error"' not in server.log()

    print(f"{requests} requests. After each round:", *samples, sep="\n")
    growth = {name: steady_growth([one[name] for one in samples[WARM_UP_ROUNDS:]]) for name in MOST_GROWTH}
    print("Growth a round:", growth)
    assert {name: value for name, value in growth.items() if value > MOST_GROWTH[name]} == {}
