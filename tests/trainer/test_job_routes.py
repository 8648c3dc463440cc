import pytest

from tests.support.server import assert_problem
from tests.support.tiny import tiny_task
from tests.support.training import refreshed


def test_a_job_waits_for_a_worker_and_says_so_until_it_is_cancelled(client):
    revision = client.teach(tiny_task())["revision"]
    response = client.post("/admin/retrain", json={"seed": 7})
    job = response.json()
    assert (response.status_code, response.headers["x-revision"]) == (202, str(revision))
    assert (job["status"], job["progress"], job["activated"]) == ("queued", 0, False)
    assert job["base"] == client.classify("pizza")["model"]
    assert "No worker is alive" in job["message"]
    assert client.ok("POST", "/admin/retrain", {"seed": 8}) == job == refreshed(client, job)

    for _ in range(2):
        cancelled = client.ok("DELETE", f"/admin/jobs/{job['id']}")
        assert (cancelled["status"], cancelled["message"]) == ("cancelled", None)
    second = client.ok("POST", "/admin/retrain")
    assert client.ok("GET", "/admin/jobs") == {"items": [second, cancelled], "total": 2}


def test_a_job_belongs_to_its_project(client, tiny_server):
    other = tiny_server.client()
    for one in (client, other):
        one.teach({"a": ["pizza"]})
    path = f"/admin/jobs/{client.ok('POST', '/admin/retrain')['id']}"
    assert_problem(other.get(path), 404, "no job")
    assert_problem(other.delete(path), 404, "no job")
    client.ok("DELETE", f"/projects/{client.project}")
    assert_problem(client.post("/admin/retrain"), 404, "no project")
    client.teach({"a": ["pizza"]})
    assert_problem(client.get(path), 404, "no job")


@pytest.mark.parametrize("body", [{"steps": 0}, {"steps": "9"}, {"seed": 2**64}, {"epochs": 1}, []])
def test_wrong_options_queue_nothing(client, body):
    client.teach({"a": ["pizza"]})
    assert_problem(client.post("/admin/retrain", json=body), 422)
    assert client.ok("GET", "/admin/jobs")["total"] == 0


def test_a_retrain_can_depend_on_the_revision(client):
    client.teach({"a": ["pizza"]})
    assert_problem(client.post("/admin/retrain", params={"project": client.project, "if_revision": 99}), 412)
