import io
import shutil
import zipfile

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from intently.errors import Invalid
from intently.registry.loader import describe
from intently.registry.publication import Publication
from intently.schemas.common import Target, Window
from intently_models.artifact.folder import WEIGHTS, fingerprint, pack
from intently_models.runtime import encodings_key
from tests.support.server import assert_problem
from tests.support.services import answers, new_service, store
from tests.support.tiny import tiny_task
from tests.support.training import activate, models_of, one_backend


def publish(service, folder, cache, kept_models=5):
    """As an upload or a retrain does once the model is checked."""
    publication = Publication.of(folder, cache / encodings_key(folder), describe(folder, "uploaded"))
    project = service.projects.row("default")
    with service.database.write() as connection:
        return publication.store(connection, project, kept_models)


def changed(folder, into, change):
    """An archive of the model, after `change` has had its tensors."""
    copy = shutil.copytree(folder, into / "changed")
    tensors = load_file(copy / WEIGHTS)
    change(
        tensors,
        max((name for name in tensors if name.startswith("matcher.")), key=lambda name: tensors[name].size),
    )
    save_file(tensors, copy / WEIGHTS)
    return pack(copy)


def with_file(folder, name):
    buffer = io.BytesIO(pack(folder))
    with zipfile.ZipFile(buffer, "a") as archive:
        archive.writestr(name, b"anything")
    return buffer.getvalue()


def assert_refused(client, archive, *words):
    assert_problem(client.post("/admin/models", content=archive), 422, *words)
    assert_problem(client.get("/classes"), 404)  # not even the project was made


@one_backend
def test_a_model_travels_by_its_archive_and_answers_the_same(client, tiny_server, tiny):
    staging, texts = tiny_server.client(), ["a pizza please", "is it sunny", "wake me"]
    staging.teach(tiny_task())
    tested = staging.classify_all(texts)
    download = staging.get(f"/admin/models/{tested[0]['model']}/archive")
    assert download.headers["content-type"] == "application/zip"

    response = client.post("/admin/models", files={"file": download.content})
    uploaded = response.json()
    assert (response.status_code, uploaded["kind"], uploaded["active"]) == (201, "uploaded", False)
    assert (
        uploaded["fingerprint"] == models_of(staging)[tested[0]["model"]]["fingerprint"] == fingerprint(tiny)
    )
    client.teach(tiny_task())
    assert activate(client, uploaded["id"])["active"]
    served = client.classify_all(texts)
    assert [one["ranking"] for one in served] == [one["ranking"] for one in tested]
    assert served[0]["model"] == uploaded["id"] == client.ok("POST", "/admin/retrain")["base"]
    assert [model["id"] for model in models_of(client).values() if model["previous"]] == [tested[0]["model"]]

    assert uploaded["id"] not in models_of(staging)
    assert_problem(staging.get(f"/admin/models/{uploaded['id']}/archive"), 404, "no model")
    assert_problem(staging.post(f"/admin/models/{uploaded['id']}/activate"), 404, "no model")


@pytest.mark.parametrize("name", ["encoder.onnx", "pytorch_model.bin", "../model.py"])
def test_an_upload_holds_nothing_but_weights_and_settings(client, tiny, name):
    assert_refused(client, with_file(tiny, name), "no part of a model")


def test_an_upload_that_is_cut_short_or_not_finite_is_refused(client, tiny, tmp_path):
    assert_refused(client, pack(tiny)[:-100], "ZIP")
    assert_refused(client, b"", "ZIP")
    poisoned = changed(tiny, tmp_path, lambda tensors, name: tensors.update({name: tensors[name] * np.nan}))
    assert_refused(client, poisoned, "NaN")


@one_backend
def test_an_upload_whose_shapes_do_not_fit_is_refused(client, tiny, tmp_path):
    cut = changed(tiny, tmp_path, lambda tensors, name: tensors.update({name: tensors[name][:1]}))
    assert_refused(client, cut, "do not fit")


@one_backend
def test_an_upload_whose_finite_weights_overflow_is_refused(client, tiny, tmp_path):
    def inflate(tensors, _):
        floats = [
            name for name in tensors if name.startswith("matcher.") and tensors[name].dtype == np.float32
        ]
        tensors.update({name: np.full_like(tensors[name], 1e30) for name in floats})

    assert_refused(client, changed(tiny, tmp_path, inflate), "trial query")


def test_an_uploads_check_has_a_time_limit(tmp_path, tiny):
    with (
        new_service(f"sqlite:///{tmp_path}/db", model_check_seconds=0.01) as service,
        pytest.raises(Invalid, match="MODEL_CHECK_SECONDS"),
    ):
        service.versions.upload(Target(), pack(tiny))


def test_activating_is_a_write_like_any_other(client, tiny_server):
    [default] = [model for model in models_of(tiny_server.client("default")).values() if model["default"]]
    assert default["kind"] == "configured"
    assert_problem(client.post("/admin/models/nope/activate"), 404, "no model")
    assert_problem(client.get("/classes"), 404)
    activate(client, default["id"])
    assert [model["kind"] for model in models_of(client).values()][-1] == "built_in"
    stale = {"project": client.project, "if_revision": 0}
    assert_problem(client.post(f"/admin/models/{default['id']}/activate", params=stale), 412)


def test_a_replica_takes_the_exported_networks_from_the_database(database_url, tiny, cache, tmp_path):
    with new_service(database_url, model=str(tiny), cache_dir=cache) as first:
        store(first, tiny_task())
        expected = answers(first, ["a pizza please"])
    key = encodings_key(tiny)
    for _ in range(2):
        with new_service(database_url, model=expected[0].model, cache_dir=tmp_path) as replica:
            assert answers(replica, ["a pizza please"]) == expected
        assert any(tmp_path.glob(f"{key}.from-*"))
        (tmp_path / key / "encoder.onnx").write_bytes(b"cut short")


def test_old_models_are_pruned_but_not_the_active_one_or_the_one_before(
    database_url, tiny, variants, cache, tmp_path
):
    own_cache = shutil.copytree(cache / encodings_key(tiny), tmp_path / "cache" / encodings_key(tiny)).parent
    with new_service(database_url, model=str(tiny), cache_dir=own_cache) as service:

        def uploaded():
            listed = service.versions.search("default", Window()).value.items
            return [model.id for model in listed if model.kind == "uploaded"]

        ids = []
        for folder in variants[:2]:
            ids.append(publish(service, folder, cache, kept_models=1))
            service.versions.activate(Target(), ids[-1])
        ids += [publish(service, folder, cache, kept_models=1) for folder in variants[2:]]
        assert uploaded() == [ids[3], ids[1], ids[0]]

        service.versions.activate(Target(), ids[3])
        service.versions.activate(Target(), publish(service, variants[2], cache, kept_models=1))
        assert uploaded() == [ids[2], ids[3], ids[1]]
        cached = {path.name for path in own_cache.iterdir() if path.is_dir()}
        assert cached == {encodings_key(folder) for folder in (tiny, *variants[1:])}
