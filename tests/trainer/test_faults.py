"""Workers that die, freeze and stop. Most take a switch as their job, since that needs no PyTorch."""

import signal
import time
from contextlib import closing
from unittest.mock import ANY

import psutil
import pytest
from filelock import FileLock

from intently.schemas.common import Target
from intently.store.database import Database
from intently_models.runtime import encodings_key
from tests.support.databases import is_writing, run_sql
from tests.support.server import Server, assert_problem, eventually, run_cli
from tests.support.services import new_service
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
    refreshed,
)

WITHOUT_EXPORT = (
    "SELECT model_id FROM model_records WHERE job_id > 0 AND model_id NOT IN (SELECT model_id FROM exports)"
)


@pytest.fixture
def new_worker(tiny_server, tmp_path):
    """With an empty cache and no model: all that it has is the database."""
    defaults = {"cache_dir": tmp_path / "cache", "job_lease_seconds": 600}
    return lambda **settings: Worker(tiny_server.database_url, **defaults | settings)


@pytest.fixture
def switch(client, tiny_server, variants, cache):
    """A queued job that switches a large project."""
    client.teach({f"class {n}": [f"text {n} {m}" for m in range(30)] for n in range(10)})
    with new_service(tiny_server.database_url, cache_dir=cache) as service:
        model_id = service.models.store(variants[0], service.projects.row(client.project).id)
    response = client.post(f"/admin/models/{model_id}/activate")
    assert response.status_code == 202
    return response.json()


@pytest.fixture
def obstacle(variants, tmp_path):
    """Until it is released, the switch waits just before it encodes, as for another process's export."""
    with FileLock(tmp_path / "cache" / f"{encodings_key(variants[0])}.lock") as lock:
        yield lock


def is_encoding(job):
    return job["stage"] == "encoding the examples"


def end_the_leases(server):
    """In place of waiting for them, which the test of a paused worker does."""
    run_sql(server.database_url, "UPDATE jobs SET leased_until = 1")


def assert_switched_once(client, job, revision):
    assert (job["status"], job["activated"]) == ("succeeded", True), job
    answer = client.classify("pizza")
    assert (answer["model"], answer["revision"]) == (job["model"], revision + 1)


def test_a_worker_paused_past_its_lease_cannot_publish(client, tiny_server, switch, new_worker, obstacle):
    before = client.classify("pizza")
    assert activate(client, switch["model"])["id"] == switch["id"]
    assert_problem(client.post("/admin/retrain"), 409, "one live job")
    with new_worker(job_lease_seconds=3) as paused:
        job_when(client, switch, is_encoding)
        # Frozen inside a write, it would hold SQLite's one lock.
        with closing(Database(tiny_server.database_url)) as database, database.write():
            paused.signal_all(signal.SIGSTOP)
        obstacle.release()
        job_when(client, switch, lambda job: "No worker is alive" in (job["message"] or ""))
        with new_worker():
            assert_switched_once(client, finished(client, switch), before["revision"])
        activate(client, before["model"])
        after = client.classify("pizza")
        attempt = paused.attempt()
        paused.signal_all(signal.SIGCONT)
        eventually(lambda: has_ended(attempt))
        assert "its lease ran out" in paused.log()
        assert paused.process.poll() is None
    assert client.classify("pizza") == after
    assert refreshed(client, switch)["attempts"] == 2


@one_backend
def test_a_stopped_worker_hands_its_job_back_and_a_later_choice_stands(
    client, switch, new_worker, tiny_server, variants, cache
):
    with new_worker() as worker:
        attempt = worker.attempt()
        worker.process.terminate()
        assert worker.process.wait(30) == 0
        assert has_ended(attempt)
    job = refreshed(client, switch)
    assert (job["status"], job["attempts"]) == ("queued", 0)
    assert "No worker is alive" in job["message"]

    default_id = client.classify("pizza")["model"]
    with new_service(tiny_server.database_url, model=default_id, cache_dir=cache) as service:
        chosen = service.models.store(variants[1], service.projects.row(client.project).id)
        service.versions.activate(Target(client.project), chosen)
    with new_worker():
        job = finished(client, switch)
    assert (job["status"], job["activated"]) == ("succeeded", False)
    assert "another model meanwhile" in job["message"]
    assert client.classify("pizza")["model"] == chosen


@one_backend
def test_a_job_whose_process_keeps_being_killed_fails_and_names_memory(client, switch, new_worker):
    before = client.classify("pizza")
    with new_worker(job_attempts=2) as worker:
        for _ in range(2):
            attempt = worker.attempt()
            attempt.kill()
            eventually(lambda attempt=attempt: not attempt.is_running())
        job = finished(client, switch)
    assert (job["status"], job["attempts"]) == ("failed", 2)
    assert "memory" in job["error"]
    assert client.classify("pizza") == before


@one_backend
def test_cancelling_ends_the_work(client, switch, new_worker, obstacle):
    before = client.classify("pizza")
    with new_worker() as worker:
        attempt = worker.attempt()
        job_when(client, switch, is_encoding)
        client.ok("DELETE", f"/admin/jobs/{switch['id']}")
        obstacle.release()
        eventually(lambda: has_ended(attempt))
    assert refreshed(client, switch)["status"] == "cancelled"
    assert client.classify("pizza") == before


@one_backend
def test_a_job_that_cannot_work_says_why(client, switch, new_worker, tmp_path):
    (tmp_path / "file").touch()
    with new_worker(cache_dir=tmp_path / "file" / "cache"):
        job = finished(client, switch)
    assert (job["status"], job["attempts"], job["activated"]) == ("failed", 1, False)
    assert "INTENTLY_CACHE_DIR" in job["error"]


@one_backend
def test_a_retrain_outlives_workers_that_are_killed(client, tiny_server, new_worker):
    """They die while they publish the model, and the last while it switches to it."""
    revision = client.teach(tiny_task() | {"filler": [f"text {n}" for n in range(500)]})["revision"]
    job, verdicts = client.ok("POST", "/admin/retrain", {"steps": 1}), []
    switching, publishing = ["encoding the examples"], ["publishing", "encoding the examples"]
    moments = [*((publishing, delay) for delay in ([0, 0.15, 0.3] if LONG else [0])), (switching, 0)]
    for number, (stages, delay) in enumerate(moments, start=1):

        def is_due(now, number=number, stages=stages):
            return now["finished_at"] or (now["attempts"] >= number and now["stage"] in stages)

        end_the_leases(tiny_server)
        with new_worker(job_attempts=20) as worker:
            attempt = worker.attempt()
            verdicts.append(job_when(client, job, is_due)["metrics"])
            time.sleep(delay)
            worker.process.kill()  # the worker alone: its child must follow
            eventually(lambda attempt=attempt: has_ended(attempt))
        eventually(lambda: not is_writing(tiny_server.database_url))
        now, answer = refreshed(client, job), client.classify("pizza")
        print("Killed at:", now["stage"], now["model"])
        assert (answer["model"] == now["model"]) == now["activated"] == (answer["revision"] > revision)
        assert run_sql(tiny_server.database_url, WITHOUT_EXPORT) == []
        if now["finished_at"]:
            break
    end_the_leases(tiny_server)
    with new_worker(job_attempts=20):
        job = finished(client, job)
    assert_switched_once(client, job, revision)
    assert job["metrics"] == verdicts[0] | {"guessed": 0, "seconds": ANY}
    assert [model["id"] for model in models_of(client).values() if model["job"]] == [job["model"]]


def test_a_server_replaces_its_trainer_and_stops_it_after_the_running_requests(tmp_path, tiny, cache):
    with Server(f"sqlite:///{tmp_path}/db", no_trainer=False, model=tiny, cache_dir=cache) as server:
        children = psutil.Process(server.process.pid).children
        [first] = eventually(children)
        first.kill()
        [second] = eventually(lambda: [child for child in children() if child != first])

        def slowly():
            yield b'{"name": "a", '
            server.client().get("/health")  # by its answer, the server has begun the first request too
            server.process.terminate()
            eventually(lambda: "Waiting for connections" in server.log())
            yield b'"examples": ["pizza"]}'

        assert server.client().post("/classes", content=slowly()).status_code == 201
        assert server.process.wait(30) == 0
        assert has_ended(second)


def test_a_worker_refuses_a_device_that_is_not_there(tmp_path):
    result = run_cli(f"sqlite:///{tmp_path}/db", "worker", "--device", "abacus")
    assert result.returncode == 1
    assert "no device 'abacus'" in result.stderr
