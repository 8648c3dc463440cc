"""Whole jobs, with real servers and workers. INTENTLY_TEST_LONG=1 takes the built-in model."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import pytest

from tests.support.server import Server, assert_problem, eventually
from tests.support.tiny import tiny_task
from tests.support.training import (
    LONG,
    Worker,
    activate,
    finished,
    has_ended,
    job_when,
    models_of,
    one_backend,
)

PAUSE_SECONDS = 0.02 if LONG else 0.1  # the trainer has only the CPU that the traffic leaves


@contextmanager
def steady_traffic(server, name):
    """Queries, and classes that must be matched as soon as they are written. Any failure fails the block."""
    stop, models, written = threading.Event(), [], []

    def ask(client):
        while not stop.wait(PAUSE_SECONDS):
            models.append(client.classify("please help with my card")["model"])

    def write(client):
        for number in itertools.count():
            client.teach({f"late {number}": [f"written at turn {number}"]})
            assert client.classify(f"written at turn {number}")["label"] == f"late {number}"
            written.append(number)
            client.ok("DELETE", f"/classes/late {number}")
            if stop.wait(10 * PAUSE_SECONDS):
                return

    with ThreadPoolExecutor(2) as pool:
        tasks = [pool.submit(task, server.client(name)) for task in (ask, write)]
        try:
            yield models
        finally:
            stop.set()
        for task in tasks:
            task.result()
    assert written


@one_backend
def test_a_retrain_a_switch_and_a_rollback_under_traffic(database_url, model_settings):
    classes = tiny_task()  # so easy that the gate accepts one step
    with Server(database_url, no_trainer=False, **model_settings) as server:
        client = server.client()
        client.teach(classes)

        def ask():
            texts = [f"{examples[0]} thanks" for examples in classes.values()]
            return [one | {"revision": None} for one in client.classify_all(texts, explain=True)]

        before = ask()
        base = before[0]["model"]
        with steady_traffic(server, client.project) as seen:
            job = client.ok("POST", "/admin/retrain", {"steps": 1})
            job_when(client, job, lambda now: now["metrics"])
            client.teach({"during": ["written during the job"]})
            job = finished(client, job)
            assert (job["status"], job["activated"], job["progress"]) == ("succeeded", True, 1), str(job)
            answer = client.classify("written during the job")
            assert (answer["label"], answer["model"]) == ("during", job["model"])
            eventually(lambda: seen[-1] == job["model"])
            client.ok("DELETE", "/classes/during")
            activate(client, base)
            eventually(lambda: seen[-1] == base)
        assert [model for model, _ in itertools.groupby(seen)] == [base, job["model"], base]
        assert ask() == before
        print(f"{len(seen)} queries during the retrain, the switch and the rollback")

        assert job["metrics"].keys() == {"accepted", "reason", "held_out", "before", "after"}
        made = models_of(client)[job["model"]]
        assert (made["kind"], made["base"], made["job"]) == ("retrained", base, job["id"])
        assert (made["metrics"], made["previous"], made["active"]) == (job["metrics"], True, False)
        assert_problem(client.delete(f"/admin/jobs/{job['id']}"), 409, "succeeded")

        start = server.memory_mb()
        for model_id in [job["model"], base] * 5:
            activate(client, model_id)
            assert ask()[0]["model"] == model_id
        eventually(lambda: server.memory_mb() < 1.1 * start, 10)
        print(f"Memory before and after ten switches: {start:.0f} and {server.memory_mb():.0f} MB")

        activate(client, job["model"])
        assert client.ok("POST", "/admin/retrain")["base"] == base

        [worker] = psutil.Process(server.process.pid).children()
        [attempt] = eventually(worker.children)
        assert worker.nice() > psutil.Process().nice()
        assert "torch" not in str(worker.memory_maps() + psutil.Process(server.process.pid).memory_maps())
        server.process.kill()  # the server alone, as `kill -9` does
        eventually(lambda: has_ended(worker) and has_ended(attempt))


@one_backend
def test_a_project_too_small_to_judge_keeps_its_model(client, tiny_server, cache):
    client.teach({"food": ["pizza", "salad"], "music": ["song"]})
    before = client.classify("burger")
    with Worker(tiny_server.database_url, cache_dir=cache):
        job = finished(client, client.ok("POST", "/admin/retrain"))
    assert (job["status"], job["activated"], job["model"]) == ("succeeded", False, None)
    assert "too small" in job["metrics"]["reason"] in job["message"]
    assert client.classify("burger") == before


@pytest.mark.skipif(not LONG, reason="Set INTENTLY_TEST_LONG.")
def test_a_retrain_can_leave_the_switch_to_the_operator(client, tiny_server, cache):
    client.teach(tiny_task())
    before = client.classify("burger")
    with Worker(tiny_server.database_url, cache_dir=cache):
        job = finished(client, client.ok("POST", "/admin/retrain", {"steps": 1, "activate": False}))
    assert (job["status"], job["activated"]) == ("succeeded", False)
    assert client.classify("burger") == before

    production = tiny_server.client()
    archive = client.get(f"/admin/models/{job['model']}/archive").content
    uploaded = production.post("/admin/models", content=archive).json()
    assert uploaded["fingerprint"] == models_of(client)[job["model"]]["fingerprint"]
    assert uploaded["base"] == before["model"]
