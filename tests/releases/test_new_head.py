"""A release reads no earlier head. Users' models keep their networks, and all that those have computed."""

import json
import shutil

import pytest

from intently.errors import Unavailable
from intently.schemas.common import Window
from intently.store.migrate import open_database
from intently_models.artifact import folder as folders
from intently_models.artifact import graphs
from intently_models.artifact.folder import MANIFEST, default_manifest, read_manifest
from intently_models.artifact.manifest import FORMAT_VERSION, HeadSpec
from intently_models.errors import ModelError
from tests.releases.stored import FOLDER, GUARANTEE, PROJECT, each_release, read_json, restore
from tests.support.databases import run_sql
from tests.support.services import answers, new_service

RELEASE = FOLDER / "0.6.0"
WRITTEN = read_json(RELEASE / "model" / MANIFEST)


@pytest.fixture
def default(monkeypatch):
    """It differs from every release's folder in all that a folder might take from it."""
    head = HeadSpec(features=["a new one"], weights={})
    manifest = default_manifest().model_copy(
        update={"head": head, "out_of_scope_share": 0.3, "threshold": 0.7}
    )
    monkeypatch.setattr(folders, "default_manifest", lambda: manifest)
    return manifest


def read_with(folder, **changes):
    (folder / MANIFEST).write_text(json.dumps(WRITTEN | changes))
    return read_manifest(folder)


@pytest.fixture(params=["0.6.0", "0.7.0"])
def restored(request, database_url):
    """The ids of the database's own model, and of the one that was retrained from it."""
    restore(FOLDER / request.param, database_url)
    [ids] = run_sql(database_url, "SELECT base_id, model_id FROM jobs WHERE activated")
    return ids


@each_release
def test_an_earlier_folder_takes_the_default_head_with_its_share_and_keeps_its_threshold(release, default):
    written, manifest = read_json(release / "model" / MANIFEST), read_manifest(release / "model")
    assert (manifest.head == default.head) == (written["format_version"] < FORMAT_VERSION)
    assert (manifest.out_of_scope_share == default.out_of_scope_share) == (written["format_version"] < 6)
    assert (manifest.format_version, manifest.threshold) == (FORMAT_VERSION, written["threshold"])


def test_a_folder_of_format_5_keeps_all_else(default):
    assert "near_odds" in WRITTEN["training"]["recipe"]
    changed = {"format_version", "head", "out_of_scope_share"}
    kept = read_manifest(RELEASE / "model").model_dump(mode="json", exclude=changed)
    assert kept == {name: value for name, value in WRITTEN.items() if name not in changed}


@pytest.mark.parametrize(("version", "share"), [(5, 0), (5, 0.5), (6, 0.1)])
def test_a_share_that_the_recipe_chose_stays(version, share, default, tmp_path):
    manifest = read_with(tmp_path, format_version=version, out_of_scope_share=share)
    assert (manifest.head, manifest.out_of_scope_share) == (default.head, share)


def test_a_folder_with_no_head_still_has_none(default, tmp_path):
    manifest = read_with(tmp_path, head=None)
    assert (manifest.head, manifest.out_of_scope_share) == (None, WRITTEN["out_of_scope_share"])
    with pytest.raises(ModelError, match="wrong at 'head'"):
        read_with(tmp_path, head="none")


def test_own_models_serve_without_pytorch_from_what_was_stored(restored, database_url, tmp_path, monkeypatch):
    monkeypatch.setattr(graphs, "has_pytorch", lambda: False)
    base, retrained = restored

    def computed():
        tables = ("exports", "archive_parts", "encodings", "logged_queries")
        return [set(run_sql(database_url, f"SELECT * FROM {table}")) for table in tables]

    def assert_served():
        with new_service(database_url, model=base, cache_dir=tmp_path / "cache") as service:
            [answer] = answers(service, ["my parcel delivery please"], PROJECT)
            assert (answer.model, answer.ranking[0].label) == (retrained, "parcel")
            assert service.models.load(retrained).runtime.manifest.head == default_manifest().head

    def drop_exports():
        run_sql(database_url, "DELETE FROM exports")
        run_sql(database_url, "DELETE FROM archive_parts WHERE key <> ''")

    before = computed()
    assert_served()
    assert computed() == before and all(before)

    # The cache alone now holds the folders that the release prepared, as a library's would.
    drop_exports()
    for mark in tmp_path.glob("cache/*.from-*"):
        mark.unlink()
    assert_served()

    drop_exports()
    shutil.rmtree(tmp_path / "cache")
    with pytest.raises(Unavailable, match="needs PyTorch"):
        assert_served()


def test_a_guarantee_is_stale_under_an_own_model_too(restored, database_url):
    base, retrained = restored
    for name, model_id in {PROJECT: retrained, "other": base}.items():
        held = json.dumps(GUARANTEE | {"stale": False, "model": model_id})
        run_sql(
            database_url, "UPDATE projects SET guarantee = :held WHERE name = :name", held=held, name=name
        )
    with new_service(database_url, model=base) as service:
        shown = {project.name: project.guarantee for project in service.projects.search(None, Window()).items}
    assert shown.pop("default") is None
    assert [guarantee.model_dump() for guarantee in shown.values()] == [GUARANTEE | {"stale": True}] * 2


@pytest.mark.parametrize(
    ("status", "has_model", "keeps_it"),
    [
        ("queued", False, False),
        ("running", False, False),
        ("running", True, True),
        ("succeeded", False, True),
    ],
)
def test_a_job_that_has_yet_to_make_its_model_judges_again(
    status, has_model, keeps_it, restored, database_url
):
    _, retrained = restored
    change = "UPDATE jobs SET status = :status, model_id = :model WHERE activated"
    run_sql(database_url, change, status=status, model=retrained if has_model else None)
    open_database(database_url).close()
    assert run_sql(database_url, "SELECT verdict IS NOT NULL FROM jobs WHERE activated") == [(keeps_it,)]
