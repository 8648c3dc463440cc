from contextlib import closing
from random import Random

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from intently.settings import MEGABYTE
from intently.store import archives, examples, models, onnx_exports
from intently.store.database import Database
from intently.store.migrate import exclusively, migrate, open_database
from tests.support.databases import run_sql
from tests.support.training import LONG

RECORD = models.Record("uploaded", "encoder", "mgimn", "fingerprint")


def test_a_model_and_its_export_are_stored_copied_and_deleted_in_parts(database_url, monkeypatch):
    monkeypatch.setattr(archives, "PART_BYTES", 1000)
    folder, export = Random(0).randbytes(12_000), Random(1).randbytes(2001)
    with closing(open_database(database_url)) as database, database.write() as connection:
        for _ in range(2):
            models.add(connection, "first", folder, RECORD, None)
            onnx_exports.add(connection, "first", "key", export)
        models.copy(connection, "first", 1, "copy", None)
        connection.exec_driver_sql("DELETE FROM models WHERE id = 'first'")
        assert (models.archive(connection, "copy"), onnx_exports.archive(connection, "key")) == (
            folder,
            export,
        )
    assert run_sql(database_url, "SELECT count(*), max(length(content)) FROM archive_parts") == [(15, 1000)]


@pytest.fixture
def old_database(database_url):
    config = Config()
    config.set_main_option("script_location", "intently_migrations:")
    with closing(Database(database_url)) as database:
        with exclusively(database) as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, "0006")
        yield database


def test_an_earlier_releases_large_archive_is_split_whole(old_database):
    """In the long form, it is one that PostgreSQL could not give back."""
    export = Random(0).randbytes(MEGABYTE + 1) * (560 if LONG else 33)
    with old_database.write() as connection:
        model = "INSERT INTO models (id, created_at, archive) VALUES ('old', CURRENT_TIMESTAMP, :archive)"
        connection.execute(sa.text(model), {"archive": export})
    assert migrate(old_database)
    with old_database.read() as connection:
        is_whole = models.archive(connection, "old") == export  # pytest would compare them byte by byte
    assert is_whole


def test_an_earlier_releases_examples_are_found_by_their_wording(old_database):
    with old_database.write() as connection:
        example = "INSERT INTO examples (project_id, digest, text) VALUES (1, :digest, 'Hello, Émile')"
        connection.execute(sa.text(example), {"digest": b"digest"})
    migrate(old_database)
    with old_database.read() as connection:
        assert [found.text for found in examples.elsewhere(connection, 1, [("greet", "hello émile!")])] == [
            "Hello, Émile"
        ]
