"""The second promise: what users stored with a release opens whole in every later one."""

import json
import shutil
from statistics import fmean

import pytest

from intently import __version__
from intently.schemas.common import Target, Window
from intently.schemas.training import RetrainOptions
from intently.schemas.transfer import ImportOptions
from intently.store import jobs
from intently.trainer.attempt import Attempt
from intently.trainer.lease import Lease
from intently_models.artifact.folder import MANIFEST
from intently_models.artifact.manifest import FORMAT_VERSION
from intently_models.network import Network
from intently_models.onnx.export import export
from intently_models.runtime import prepare
from tests.releases.stored import PROJECT, RELEASES, ask, each_release, logged_queries, read_json, restore
from tests.support.answers import assert_holds
from tests.support.databases import run_sql
from tests.support.server import Server, free_port, run_cli
from tests.support.services import answers, new_service
from tests.support.tiny import tiny_task
from tests.support.training import activate, models_of

UNSEEN = {text: name for name, texts in tiny_task(30, seed=1).items() for text in texts}


def assert_as_accurate(answers):
    """Within a point: each release's model ranked all of them rightly."""
    best = [answer["ranking"][0]["label"] for answer in answers]
    assert fmean(label == name for label, name in zip(best, UNSEEN.values(), strict=True)) >= 0.99


def prepare_here(model, cache):
    def export_here(prepared):  # a child would load PyTorch again
        prepared.mkdir()
        export(Network.load(model), prepared)
        return True

    prepare(model, cache, fetch=export_here)


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


def test_this_release_is_recorded():
    assert __version__ in [release.name for release in RELEASES], "Run: python -m tests.releases.make"


@each_release
def test_a_database_opens_whole_and_takes_more(release, database_url, cache):
    prepare_here(release / "model", cache)
    recorded = restore(release, database_url)
    keys = recorded["keys"]
    with Server(database_url, model=release / "model", cache_dir=cache) as server:
        shop = server.client(PROJECT, keys["admin"])
        assert logged_queries(shop) == recorded["logged"] != {}
        for one in recorded["requests"]:
            if (path := one["request"][2]) != "/classify/batch":  # answers may change, and accuracy may not
                assert_holds(ask(server, one["request"], keys["admin"]), one["answer"], path)
        assert_as_accurate(shop.classify_all(list(UNSEEN)))

        for key, statuses in [
            ("", [401, 401, 401]),
            ("classify", [200, 403, 403]),
            ("write", [200, 200, 403]),
        ]:
            client = server.client(PROJECT, keys.get(key, ""))
            assert [client.get(path).status_code for path in ("/info", "/classes", "/admin/jobs")] == statuses
        assert server.client("other", keys["write"]).get("/classes").status_code == 403

        [previous] = [model for model in models_of(shop).values() if model["previous"]]
        activate(shop, previous["id"])
        assert_as_accurate(shop.classify_all(list(UNSEEN)))

        shop.teach({"new": ["a text of today"]})
        assert shop.classify("a text of today")["label"] == "new"


@each_release
@pytest.mark.parametrize("backend", ["sqlite"])
def test_a_model_folder_and_an_export_are_whole_and_as_accurate(release, database_url, cache):
    model, content = release / "model", (release / "export.json").read_bytes()
    prepare_here(model, cache)
    with new_service(database_url, model=str(model), cache_dir=cache) as service:
        options = ImportOptions(settings=True)
        report = service.importer.run(Target(PROJECT), service.importer.read(content, options), options)
        assert report.skipped == []
        exported = json.loads(service.exporter.run(PROJECT, "json").value)
        assert_holds(exported, json.loads(content) | {"format_version": exported["format_version"]})
        assert_as_accurate([answer.model_dump() for answer in answers(service, list(UNSEEN), PROJECT)])


@each_release
def test_a_project_with_a_retrained_model_retrains_again(release, cache, tmp_path):
    restore(release, url := f"sqlite:///{tmp_path}/db")
    prepare_here(release / "model", cache)
    with new_service(url, model=str(release / "model"), cache_dir=cache, threads=1) as service:
        [first] = service.jobs.search(PROJECT, Window()).value.items
        service.jobs.retrain(Target(PROJECT), RetrainOptions(steps=1))
        for _ in range(2):  # the release left a job in the queue
            with service.database.write() as connection:
                job = jobs.claim(connection, 600, 1)
            Attempt(service.database, Lease(service.database, job.id, job.token), service.settings).run()
        [queued] = service.jobs.search("other", Window()).value.items
        second, _ = service.jobs.search(PROJECT, Window()).value.items
    assert (queued.status, second.status) == ("succeeded", "succeeded"), (queued.error, second.error)
    assert (second.base, second.metrics.accepted, second.activated) == (first.base, True, True)


def assert_refused_as_newer(result):
    assert result.returncode == 1
    assert "newer release" in result.stderr and "Traceback" not in result.stderr


def test_the_server_refuses_a_newer_database_and_leaves_it_untouched(tmp_path):
    database = tmp_path / "intently.db"
    restore(RELEASES[0], url := f"sqlite:///{database}")
    run_sql(url, "UPDATE alembic_version SET version_num = '9999'")
    before = database.read_bytes()
    assert_refused_as_newer(run_cli(url, "serve", "--port", free_port()))
    assert database.read_bytes() == before


def test_the_server_refuses_a_newer_model_folder_and_leaves_it_untouched(tmp_path):
    model = shutil.copytree(RELEASES[0] / "model", tmp_path / "model")
    changes = {"format_version": FORMAT_VERSION + 1, "a_new_field": True}
    (model / MANIFEST).write_text(json.dumps(read_json(model / MANIFEST) | changes))

    def files():
        return {path: path.read_bytes() for path in model.rglob("*") if path.is_file()}

    before, url = files(), f"sqlite:///{tmp_path}/intently.db"
    assert_refused_as_newer(run_cli(url, "serve", "--port", free_port(), "--model", model))
    assert files() == before
    assert run_sql(url, "SELECT id FROM models") == []
