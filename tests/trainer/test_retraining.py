"""Whole jobs, with real servers and workers. INTENTLY_TEST_LONG=1 takes the built-in model."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime

import psutil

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

CLASSES = tiny_task()  # so easy that the gate accepts one step
STORED = {text for texts in CLASSES.values() for text in texts}
# A stored text wins whatever the model does, so only other texts say anything about the model.
UNSEEN = {text: name for name, texts in tiny_task(4, seed=1).items() for text in texts if text not in STORED}


def ask_unseen(client):
    """Most answers must be right: guessing gets one in eight."""
    answers = client.classify_all(list(UNSEEN), explain=True)
    right = sum(
        one["ranking"][0]["label"] == name for one, name in zip(answers, UNSEEN.values(), strict=True)
    )
    assert right >= 0.9 * len(UNSEEN)
    return [one | {"revision": None} for one in answers]


def rankings(answers):
    """Without the examples, whose ids differ between projects."""
    return [[(entry["label"], entry["confidence"]) for entry in one["ranking"]] for one in answers]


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
            assert client.classify(f"was written at turn {number}")["ranking"][0]["label"] == f"late {number}"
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
    with Server(database_url, no_trainer=False, **model_settings) as server:
        client = server.client()
        client.teach(CLASSES)
        before = ask_unseen(client)
        base = before[0]["model"]
        with steady_traffic(server, client.project) as seen:
            job = client.ok("POST", "/admin/retrain", {"steps": 1})
            job_when(client, job, lambda now: now["metrics"])
            client.teach({"during": ["quarterly invoice copy"]})
            job = finished(client, job)
            assert (job["status"], job["activated"], job["progress"]) == ("succeeded", True, 1), str(job)
            answer = client.classify("a copy of the quarterly invoice")
            assert (answer["ranking"][0]["label"], answer["model"]) == ("during", job["model"])
            eventually(lambda: seen[-1] == job["model"])
            client.ok("DELETE", "/classes/during")
            activate(client, base)
            eventually(lambda: seen[-1] == base)
        assert [model for model, _ in itertools.groupby(seen)] == [base, job["model"], base]
        assert ask_unseen(client) == before
        print(f"{len(seen)} queries during the retrain, the switch and the rollback")

        verdict = {"accepted", "reason", "held_out", "before", "after"}
        assert job["metrics"].keys() == verdict | {"queries", "guessed", "newest_example", "seconds"}
        first, *_, last = seconds = job["metrics"]["seconds"]
        assert (first, last) == ("starting", "encoding the examples")
        assert {"preparing: loading", "judging: testing", "fitting: encoder 2", "publishing"} < seconds.keys()
        began, ended = (datetime.fromisoformat(job[name]) for name in ("started_at", "finished_at"))
        assert 0 < sum(seconds.values()) < (ended - began).total_seconds()
        assert (job["metrics"]["queries"], job["metrics"]["guessed"]) == (0, 0)
        made = models_of(client)[job["model"]]
        assert (made["kind"], made["base"], made["job"]) == ("retrained", base, job["id"])
        assert (made["metrics"], made["previous"], made["active"]) == (
            job["metrics"] | {"seconds": {}},
            True,
            False,
        )
        assert_problem(client.delete(f"/admin/jobs/{job['id']}"), 409, "succeeded")

        activate(client, job["model"])
        after = ask_unseen(client)
        assert after[0]["model"] == job["model"]
        assert rankings(after) != rankings(before)

        start = server.memory_mb()
        for expected in [before, after] * 5:
            activate(client, expected[0]["model"])
            assert ask_unseen(client) == expected
        eventually(lambda: server.memory_mb() < 1.1 * start, 10)
        print(f"Memory before and after ten switches: {start:.0f} and {server.memory_mb():.0f} MB")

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


@one_backend
def test_a_retrain_can_leave_the_switch_to_the_operator(client, tiny_server, cache):
    client.teach(CLASSES)
    before = ask_unseen(client)
    with Worker(tiny_server.database_url, cache_dir=cache):
        job = finished(client, client.ok("POST", "/admin/retrain", {"steps": 1, "activate": False}))
    assert (job["status"], job["activated"]) == ("succeeded", False)
    assert ask_unseen(client) == before

    production = tiny_server.client()
    archive = client.get(f"/admin/models/{job['model']}/archive").content
    uploaded = production.post("/admin/models", content=archive).json()
    assert uploaded["fingerprint"] == models_of(client)[job["model"]]["fingerprint"]
    assert uploaded["base"] == before[0]["model"]

    production.teach(CLASSES)
    activate(production, uploaded["id"])
    activate(client, job["model"])
    assert rankings(ask_unseen(production)) == rankings(ask_unseen(client)) != rankings(before)


@one_backend
def test_a_retrain_learns_from_uploaded_queries_and_stores_no_guess(client, tiny_server, cache):
    client.teach(CLASSES)
    in_scope = {text for texts in tiny_task(8, seed=3).values() for text in texts if text not in STORED}
    pile = [*sorted(in_scope), "早上好", "🙏🙏"]
    client.ok("POST", "/queries", {"texts": pile})
    export = client.get("/export").text
    with Worker(tiny_server.database_url, cache_dir=cache):
        job = finished(client, client.ok("POST", "/admin/retrain", {"steps": 2}))
        without = finished(client, client.ok("POST", "/admin/retrain", {"steps": 1, "use_queries": False}))
    assert job["activated"] and job["metrics"]["held_out"] == sum(
        round(0.4 * len(texts)) for texts in CLASSES.values()
    )
    assert job["metrics"]["queries"] == len(pile)
    assert len(in_scope) // 3 < job["metrics"]["guessed"] <= len(pile)
    assert without["metrics"]["queries"] == 0
    assert client.get("/export").text == export
    assert client.ok("GET", "/queries")["total"] == len(pile)
