"""The second promise: what users stored with a release opens whole in every later one."""

import json
import shutil

import pytest

from intently import __version__
from intently.schemas.common import Target
from intently.schemas.transfer import ImportOptions
from intently_models.artifact.folder import MANIFEST, find_model, fingerprint, read_manifest, write_manifest
from intently_models.artifact.manifest import FORMAT_VERSION
from intently_models.network import Network
from intently_models.onnx.export import export
from intently_models.runtime import prepare
from tests.releases.stored import PROJECT, RELEASES, ask, each_release, logged_queries, read_json, restore
from tests.support.answers import assert_holds
from tests.support.databases import run_sql
from tests.support.server import Server, free_port, run_cli
from tests.support.services import answers, new_service
from tests.support.training import activate, models_of

BUILT_IN = {
    "builtin-fast-1": "31a6c5417efb331337de155e60583a4a",
    "builtin-accurate-1": "b1a4b35c81d482e2afa75f09274ff612",
    "builtin-multilingual-1": "d0a50b42758333cad50a2bad426cbda2",
    "builtin-fast-2": "d4dc5c44476149e5fcafb21b39600c8f",
    "builtin-accurate-2": "8ff50e4f7138dfb12a87193a346787b5",
    "builtin-fast-3": "2a71f460d470cbcd78c921388556897a",
    "builtin-accurate-3": "cb091a9c16921ce3462410db4548c3aa",
    "builtin-multilingual-2": "9f23b3d8bdb0ba1f26f282915c4bfe5c",
    "builtin-fast-4": "95ec43946bd2ec726810380c39104eb0",
    "builtin-accurate-4": "6ef2c3000414c7a664b5a39f465c6ebd",
    "builtin-multilingual-3": "ff519d84de6d84587d94f49022d5cfb6",
    "builtin-tiny-1": "4fcde35c48c52e0f33e33da6db41c278",
}


def test_this_release_is_recorded():
    assert __version__ in [release.name for release in RELEASES], "Run: python -m tests.releases.make"


@each_release
def test_a_database_opens_whole_and_takes_more(release, database_url, tmp_path):
    recorded = restore(release, database_url)
    keys = recorded["keys"]
    with Server(database_url, model=release / "model", cache_dir=tmp_path / "cache") as server:
        shop = server.client(PROJECT, keys["admin"])
        assert logged_queries(shop) == recorded["logged"] != {}
        for one in recorded["requests"]:
            assert_holds(ask(server, one["request"], keys["admin"]), one["answer"], one["request"][2])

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
        expected = read_json(release / "answers.json")
        assert_holds(shop.classify_all(list(expected), top_k=1), list(expected.values()))

        shop.teach({"new": ["a text of today"]})
        assert shop.classify("a text of today")["label"] == "new"


@each_release
@pytest.mark.parametrize("backend", ["sqlite"])
def test_a_model_folder_and_an_export_give_the_answers_that_they_gave(release, database_url, tmp_path):
    model, content = release / "model", (release / "export.json").read_bytes()

    def export_here(prepared):  # a child would load PyTorch again
        prepared.mkdir()
        export(Network.load(model), prepared)
        return True

    prepare(model, tmp_path / "cache", fetch=export_here)
    with new_service(database_url, model=str(model), cache_dir=tmp_path / "cache") as service:
        options = ImportOptions(settings=True)
        report = service.importer.run(Target(PROJECT), service.importer.read(content, options), options)
        assert report.skipped == []
        exported = json.loads(service.exporter.run(PROJECT, "json").value)
        assert_holds(exported, json.loads(content) | {"format_version": exported["format_version"]})
        expected = read_json(release / "answers.json")
        actual = [answer.model_dump() for answer in answers(service, list(expected), PROJECT, top_k=1)]
        assert_holds(actual, list(expected.values()))


@each_release
def test_a_manifest_is_written_back_as_its_release_wrote_it(release, tmp_path):
    """So its replicas can load what a later one retrains or exports, while an upgrade is rolled out."""
    write_manifest(tmp_path, read_manifest(release / "model"))
    assert read_json(tmp_path / MANIFEST) == read_json(release / "model" / MANIFEST)


def test_a_built_in_model_of_a_release_keeps_its_id_and_its_weights():
    assert {name: fingerprint(find_model(name))[:32] for name in BUILT_IN} == BUILT_IN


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
