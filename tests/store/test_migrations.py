from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic import command
from alembic.config import Config

from intently.errors import Conflict
from intently.store.database import Database
from intently.store.migrate import migrate
from tests.support.databases import run_sql


def migrate_url(url):
    with closing(Database(url)) as database:
        return migrate(database)


def test_the_migrations_give_the_tables_that_the_code_defines(database_url, monkeypatch):
    migrate_url(database_url)
    monkeypatch.setenv("INTENTLY_DATABASE_URL", database_url)
    config = Config()
    config.set_main_option("script_location", "intently_migrations:")
    command.check(config)


def test_of_those_that_start_together_one_migrates(database_url):
    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(migrate_url, [database_url] * 4)) == [False, False, False, True]
    assert run_sql(database_url, "SELECT name FROM projects") == [("default",)]


def test_a_database_from_a_newer_release_is_refused_untouched(database_url):
    run_sql(database_url, "CREATE TABLE alembic_version (version_num varchar(32))")
    run_sql(database_url, "INSERT INTO alembic_version VALUES ('9999')")
    with pytest.raises(Conflict, match="newer release"):
        migrate_url(database_url)
    assert run_sql(database_url, "SELECT * FROM alembic_version") == [("9999",)]
    run_sql(database_url, "CREATE TABLE projects (id integer)")  # would fail if it had been made
    if database_url.startswith("sqlite"):
        assert run_sql(database_url, "PRAGMA journal_mode") == [("delete",)]
