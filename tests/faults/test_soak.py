"""Paced, mixed traffic whose texts never repeat, so that whatever is kept for each one shows."""

import itertools
import time
from random import Random
from statistics import median

import psutil

from tests.faults.reference import TEXTS, Author
from tests.support.server import Server
from tests.support.services import new_service
from tests.support.training import LONG, one_backend

TURNS, TURN_SECONDS, RARE_EVERY = (2400, 0.5, 120) if LONG else (24, 0, 6)
SLACK_MB = 0 if LONG else 20  # the quick form ends before the server has settled
CACHE_MB = 4  # it fills in the first minutes; the default would take hours


@one_backend
def test_memory_stays_flat(database_url, model_settings, request):
    other_model = request.getfixturevalue("other_model") if LONG else request.getfixturevalue("variants")[0]
    with new_service(database_url, **model_settings) as service:
        models = [service.models.default_id, service.models.store(other_model)]
        service.models.load(models[1])
    with Server(database_url, encoding_cache_mb=CACHE_MB, no_trainer=not LONG, **model_settings) as server:
        process, random, client = psutil.Process(server.process.pid), Random(0), server.client()
        authors = [Author(server.client(name), models, name) for name in ("default", "second")]
        client.ok("PATCH", f"/projects/{client.project}", {"log_queries": True})
        client.ok("POST", f"/admin/models/{models[1]}/activate")  # so that both models are always in memory
        serial = itertools.count()

        def text():
            return f"{random.choice(TEXTS)} {next(serial)}"

        def now_and_then():
            for path in ("/metrics", "/ready", "/conflicts", "/export", "/review"):
                assert client.get(path).status_code == 200
            client.ok("POST", "/evaluate", {"max_examples": 10, "folds": 2})
            assert client.post("/import", content=b"\xff" * 1_000_000).status_code == 422

        started, samples = time.monotonic(), []
        for turn in range(TURNS):
            client.ok("PUT", f"/classes/class {turn % 50}", {"examples": [text(), text()]})
            client.classify(
                text(), retriever=random.choice(["faiss", "bm25", "hybrid"]), explain=turn % 2 == 0
            )
            client.classify_all([text(), text()])
            assert client.post("/classify", json={"text": text(), "top_k": 0}).status_code == 422
            if turn % 2:
                author = random.choice(authors)
                author.write()
                author.check_answer()
            if (turn + 1) % RARE_EVERY == 0:
                now_and_then()
            samples.append((server.memory_mb(), process.num_fds(), process.num_threads()))
            time.sleep(max(0, started + (turn + 1) * TURN_SECONDS - time.monotonic()))
        for author in authors:
            author.check()
        requests = server.log().count('"message": "request"')
        assert '"level": "error"' not in server.log()

    size = len(samples) // 4
    quarters = [[*map(median, zip(*samples[n * size : (n + 1) * size], strict=True))] for n in range(4)]
    print(f"{requests} requests in {time.monotonic() - started:.0f} s")
    print(f"Median megabytes, open files and threads in each quarter: {[[*map(round, q)] for q in quarters]}")
    for second, last, slack in zip(quarters[1], quarters[3], (SLACK_MB, 4, 4), strict=True):
        assert last <= 1.05 * second + slack
