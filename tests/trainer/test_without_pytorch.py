"""A plain install, as processes from which PyTorch and transformers are hidden."""

import os

import pytest
from safetensors.numpy import load_file, save_file

from intently.schemas.common import Target
from intently_models.artifact.folder import WEIGHTS, find_model, pack, unpack
from tests.support.databases import run_sql
from tests.support.server import Server, assert_problem, eventually, run_cli
from tests.support.services import new_service, store
from tests.support.tiny import tiny_task
from tests.support.training import Worker, activate, finished, one_backend, refreshed

EXTRA = "intently[train]"


@pytest.fixture
def hide_pytorch(monkeypatch, tmp_path):
    """From the processes that start until `monkeypatch.undo()`."""
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\nsys.modules.update(torch=None, transformers=None)"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)


def test_what_needs_pytorch_names_the_extra(hide_pytorch, tiny, tmp_path):
    def refusal(*arguments):
        result = run_cli(f"sqlite:///{tmp_path}/db", *arguments, cache_dir=tmp_path / "cache")
        assert result.returncode == 1 and "Traceback" not in result.stderr
        assert EXTRA in result.stderr
        return result.stderr

    refusal("train", "--data", tiny, "--out", tmp_path / "out")
    refusal("worker", "--device", "cuda")
    assert "intently prepare" in refusal("prepare", "--model", tiny)
    assert "intently prepare" in refusal("serve", "--model", tiny)


@one_backend
def test_a_server_leaves_what_needs_pytorch_to_a_worker(
    database_url, tiny, variants, cache, hide_pytorch, monkeypatch, tmp_path
):
    with new_service(database_url, model=str(tiny), cache_dir=cache) as service:
        store(service, tiny_task(), project="old")
        service.versions.activate(Target("old"), stored := service.models.default_id)
    run_sql(database_url, "DELETE FROM exports")  # as after an upgrade
    run_sql(database_url, "DELETE FROM archive_parts WHERE key <> ''")
    unpack(pack(tiny), cut := tmp_path / "cut")
    save_file(dict(list(load_file(cut / WEIGHTS).items())[:1]), cut / WEIGHTS)

    with Server(database_url, no_trainer=False, model="tiny", cache_dir=tmp_path / "empty") as server:
        monkeypatch.undo()
        new, old = server.client(), server.client("old")
        new.teach(tiny_task())
        assert new.classify("a pizza please")["ranking"][0]["label"] == "food"
        assert new.post("/admin/models", content=pack(find_model("tiny"))).status_code == 201
        assert_problem(old.post("/classify", json={"text": "pizza"}), 503, EXTRA, "intently worker")
        assert_problem(new.post("/admin/models", content=pack(variants[0])), 503, EXTRA)
        job = old.ok("POST", "/admin/retrain", {"steps": 1, "activate": False})
        eventually(lambda: run_sql(database_url, "SELECT id FROM workers"))
        waiting = refreshed(old, job)
        assert (waiting["status"], waiting["attempts"], EXTRA in waiting["message"]) == ("queued", 0, True)
        old.ok("DELETE", f"/admin/jobs/{job['id']}")

        with Worker(database_url, cache_dir=tmp_path / "worker"):
            eventually(lambda: len(run_sql(database_url, "SELECT id FROM workers")) == 2)
            assert old.classify("a pizza please")["model"] == stored
            uploaded = new.post("/admin/models", content=pack(variants[0])).json()
            assert_problem(new.post("/admin/models", content=pack(cut)), 422, "not fit")
            job = finished(old, old.ok("POST", "/admin/retrain", {"steps": 1}))
        assert old.classify("a pizza please")["model"] == job["model"] != stored
        activate(new, uploaded["id"])
        assert new.classify("a pizza please")["model"] == uploaded["id"]
    assert run_sql(database_url, "SELECT id FROM models WHERE id LIKE 'request-%'") == []
