"""The built-in models of earlier releases are gone. What named them, or borrowed from them, lives on.

A release's small test model stands in for such a model, since the real ones are too large to keep.
"""

import json
import shutil
import zipfile
from contextlib import closing

import pytest
from safetensors.numpy import load_file, save_file
from typer.testing import CliRunner

from intently import Classifier
from intently.cli import app
from intently.errors import Conflict, Invalid, NotFound
from intently.schemas.common import Target, Window
from intently.schemas.history import RevertRequest
from intently.schemas.training import RetrainOptions
from intently.store import models as stored_models
from intently.store.database import Database
from intently.store.migrate import migrate, open_database
from intently_models.artifact.folder import (
    MANIFEST,
    WEIGHTS,
    built_in_models,
    find_model,
    fingerprint,
    pack,
    read_manifest,
    successor,
    unpack,
)
from intently_models.artifact.manifest import FORMAT_VERSION
from intently_models.artifact.upgrade import EARLIER_BUILT_INS, earlier_built_in, short_name
from intently_models.errors import ModelError
from tests.releases.stored import FOLDER, GUARANTEE, PROJECT, read_json, restore
from tests.support.databases import run_sql
from tests.support.services import answers, new_service

RELEASE = FOLDER / "0.5.0"
LENDER = "builtin-fast-3"
BUILT_INS = {
    "0.6.0": ("builtin-fast-5", "builtin-tiny-2", "builtin-accurate-5", "builtin-multilingual-4"),
    "0.7.0": ("builtin-fast-6", "builtin-tiny-3", "builtin-accurate-6", "builtin-multilingual-5"),
    "0.8.0": ("builtin-fast-7",),
    "0.9.0": ("builtin-fast-8",),
}
CHOSEN_OR_UPLOADED = [fast + suffix for fast, *_ in BUILT_INS.values() for suffix in ("", "-0123456789ab")]
CURRENT = read_manifest(find_model("fast")).name


@pytest.fixture
def earlier(monkeypatch):
    monkeypatch.setitem(EARLIER_BUILT_INS, LENDER, fingerprint(RELEASE / "model")[:32])
    return RELEASE / "model"


@pytest.fixture
def later(monkeypatch):
    for release, (fast, *_) in BUILT_INS.items():
        monkeypatch.setitem(EARLIER_BUILT_INS, fast, fingerprint(FOLDER / release / "model")[:32])


@pytest.fixture
def checkout(earlier, tmp_path):
    shutil.copytree(earlier, tmp_path / "checkout/models/intently_models/weights/fast-3")
    return tmp_path / "checkout"


@pytest.fixture
def wheel(checkout, tmp_path):
    return shutil.make_archive(tmp_path / "wheel", "zip", checkout / "models")


@pytest.fixture
def borrower(earlier, tmp_path):
    """As 0.5.0 wrote a model whose recipe had a built-in `base`."""
    folder = shutil.copytree(earlier, tmp_path / "own")
    weights = load_file(folder / WEIGHTS)
    save_file({name: weights[name] for name in weights if name.startswith("matcher.")}, folder / WEIGHTS)
    changes = {"name": "own", "shared_weights": {"encoder": LENDER, "tagger": LENDER}}
    (folder / MANIFEST).write_text(json.dumps(read_json(folder / MANIFEST) | changes))
    return folder


def complete(release, *arguments):
    # The command puts its flags into the environment. The runner restores the names that it is given.
    words = ["complete", "--from", *map(str, (release, *arguments))]
    return CliRunner().invoke(app, words, env={"INTENTLY_DATABASE_URL": None})


def tensors(folder):
    return {name: tensor.tobytes() for name, tensor in load_file(folder / WEIGHTS).items()}


def restore_with_built_in(database_url, model_id):
    """Its release's database, as if `model_id` had been chosen, retrained from, and chosen by `other` too."""
    release = next((FOLDER / name for name, ids in BUILT_INS.items() if model_id.startswith(ids)), RELEASE)
    restore(release, database_url)
    [(base, retrained)] = run_sql(database_url, "SELECT base_id, model_id FROM jobs WHERE activated")
    of_the_schema = [
        "INSERT INTO models SELECT :new, NULL, created_at FROM models WHERE id = :old",
        "UPDATE archive_parts SET model_id = :new WHERE model_id = :old",
        "UPDATE projects SET guarantee = :guarantee WHERE name = 'other'",
    ]
    if release == RELEASE:
        of_the_schema = [
            "INSERT INTO models SELECT :new, NULL, created_at, archive FROM models WHERE id = :old"
        ]
    values = {
        "chosen": json.dumps({"model_id": model_id}),
        "guarantee": json.dumps(GUARANTEE | {"stale": False, "model": model_id}),
    }
    for statement in [
        *of_the_schema,
        "UPDATE model_records SET model_id = :new WHERE model_id = :old",
        "UPDATE model_records SET base_id = :new WHERE base_id = :old",
        "UPDATE exports SET model_id = :new WHERE model_id = :old",
        "UPDATE logged_queries SET model_id = :new WHERE model_id = :old",
        "DELETE FROM models WHERE id = :old",
        "UPDATE previous_models SET model_id = :new",
        "UPDATE jobs SET base_id = :new, replaces_id = :new",
        "UPDATE projects SET model_id = :new WHERE name = 'other'",
        "UPDATE history_items SET old = :chosen WHERE old LIKE '%model_id%'",
    ]:
        run_sql(database_url, statement, old=base, new=model_id, **values)
    return retrained


def test_no_built_in_model_is_an_earlier_one():
    for folder in built_in_models().values():
        written = read_json(folder / MANIFEST)
        assert written["format_version"] == FORMAT_VERSION
        assert written["name"] not in EARLIER_BUILT_INS and earlier_built_in(fingerprint(folder)) is None


@pytest.mark.parametrize("model_id", EARLIER_BUILT_INS)
def test_a_database_names_the_successor_of_each_earlier_model(model_id, tmp_path):
    restore_with_built_in(url := f"sqlite:///{tmp_path}/db", model_id)
    open_database(url).close()
    current = read_manifest(find_model(short_name(model_id))).name
    assert run_sql(url, "SELECT model_id FROM projects WHERE name = 'other'") == [(current,)]
    assert run_sql(url, "PRAGMA foreign_key_check") == []
    for (table,) in run_sql(url, "SELECT name FROM sqlite_master WHERE type = 'table'"):
        rows = str(run_sql(url, f"SELECT * FROM {table}"))
        assert [earlier for earlier in EARLIER_BUILT_INS if earlier in rows] == [], table


@pytest.mark.parametrize("model_id", CHOSEN_OR_UPLOADED)
def test_only_what_a_replaced_model_computed_is_dropped(later, model_id, database_url):
    retrained = restore_with_built_in(database_url, model_id)
    [(key,)] = run_sql(database_url, "SELECT key FROM exports WHERE model_id = :id", id=retrained)

    def rows(table, condition="true"):
        return set(run_sql(database_url, f"SELECT * FROM {table} WHERE {condition}", id=retrained, key=key))

    own = {
        "encodings": "fingerprint = :key",
        "exports": "model_id = :id",
        "archive_parts": "model_id = :id",
        "logged_queries": "model_id = :id",
    }
    kept = {table: rows(table, condition) for table, condition in own.items()}
    assert all(set() < kept[table] < rows(table) for table in own)
    open_database(database_url).close()
    assert rows("logged_queries", "length(vector) > 0") == kept.pop("logged_queries")
    assert {table: rows(table) for table in kept} == kept
    assert run_sql(database_url, "SELECT text FROM logged_queries WHERE model_id = ''") == [
        ("a parcel for me",)
    ]


@pytest.mark.parametrize("model_id", ["builtin-fast-4", f"{LENDER}-0123456789ab", *CHOSEN_OR_UPLOADED])
def test_a_project_goes_on_with_the_successor(earlier, later, model_id, database_url):
    retrained = restore_with_built_in(database_url, model_id)
    with new_service(database_url) as service:
        assert answers(service, ["yes please"], "other")[0].model == CURRENT
        listed = {model.id: model for model in service.versions.search(PROJECT, Window()).value.items}
        assert model_id not in listed
        assert listed[retrained].active and listed[retrained].base == CURRENT and listed[CURRENT].previous
        assert listed[retrained].metrics.accepted
        assert service.jobs.retrain(Target(PROJECT), RetrainOptions()).value.base == CURRENT

        service.history.revert(Target(PROJECT), RevertRequest(undo=service.projects.row(PROJECT).revision))
        [answer] = answers(service, ["my parcel delivery please"], PROJECT)
        assert (answer.model, answer.ranking[0].label) == (CURRENT, "parcel")
        assert service.projects.row(PROJECT).threshold == 0.4


def test_an_earlier_id_gets_an_error_that_names_its_successor(tmp_path):
    for model_id in EARLIER_BUILT_INS:
        with pytest.raises(ModelError, match=f"successor, {successor(model_id)}"):
            find_model(model_id)
    with pytest.raises(Invalid, match=CURRENT):
        Classifier(model="builtin-fast-4")
    with new_service(f"sqlite:///{tmp_path}/db") as service, pytest.raises(NotFound, match=CURRENT):
        service.versions.activate(Target(), "builtin-fast-4")


def test_a_classifier_that_was_saved_with_an_earlier_id_loads_with_the_successor(tmp_path):
    saved = read_json(FOLDER / "0.6.0/export.json") | {"model": "builtin-tiny-2"}
    (tmp_path / "bot.json").write_text(json.dumps(saved))
    assert Classifier.load(tmp_path / "bot.json").model == read_manifest(find_model("tiny")).name


def test_an_archive_of_an_earlier_built_in_model_gives_the_current_one(earlier, tmp_path):
    unpack(pack(earlier), tmp_path)
    assert fingerprint(tmp_path) == fingerprint(find_model("fast"))


@pytest.mark.parametrize("source", ["checkout", "wheel"])
def test_a_folder_that_borrows_is_refused_until_it_is_whole(borrower, earlier, source, request, tmp_path):
    (archive := tmp_path / "own.zip").write_bytes(pack(borrower))
    with pytest.raises(ModelError, match="intently complete --from"):
        read_manifest(borrower)
    for expected in ("is whole now", "was whole already"):
        assert complete(request.getfixturevalue(source), borrower, archive).output.count(expected) == 2
    assert (read_manifest(borrower).name, tensors(borrower)) == ("own", tensors(earlier))
    unpack(archive.read_bytes(), tmp_path / "unpacked")
    assert fingerprint(tmp_path / "unpacked") == fingerprint(borrower)


def test_weights_that_are_not_the_built_in_ones_complete_nothing(borrower, checkout, tmp_path):
    [lender] = checkout.rglob(WEIGHTS)
    save_file(
        {name: tensor[:1] if tensor.ndim else tensor for name, tensor in load_file(lender).items()}, lender
    )
    zipfile.ZipFile(tmp_path / "empty.whl", "w").close()
    before = fingerprint(borrower)
    for release in (checkout, tmp_path / "empty.whl", borrower / MANIFEST):
        result = complete(release, borrower)
        assert (result.exit_code, f"does not hold {LENDER}" in result.output) == (1, True)
    assert fingerprint(borrower) == before
    assert "no model folder" in complete(checkout, tmp_path).output


def test_a_database_with_a_borrower_stays_as_it_is_until_that_is_whole(
    borrower, earlier, wheel, database_url, tmp_path
):
    model_id = restore_with_built_in(database_url, LENDER)
    run_sql(database_url, "UPDATE models SET archive = :own WHERE id = :id", own=pack(borrower), id=model_id)

    def contents():
        return [
            run_sql(database_url, f"SELECT * FROM {name}")
            for name in ("alembic_version", "models", "projects")
        ]

    before = contents()
    with closing(Database(database_url)) as database:
        with pytest.raises(Conflict, match=f"{model_id}.*intently complete --from"):
            migrate(database)
        assert complete(tmp_path, "--database-url", database_url).exit_code == 1
        assert contents() == before

        assert "was migrated" in complete(wheel, "--database-url", database_url).output
        with database.read() as connection:
            unpack(stored_models.archive(connection, model_id), whole := tmp_path / "whole")
    assert tensors(whole) == tensors(earlier)
    assert run_sql(database_url, "SELECT model_id, fingerprint FROM model_records") == [
        (model_id, fingerprint(whole))
    ]
