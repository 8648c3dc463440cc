import os
import sqlite3
import uuid
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import sqlalchemy as sa

from tests.support.server import eventually

POSTGRES_URL = os.environ.get("INTENTLY_TEST_POSTGRES_URL")
OF_PROJECT = "project_id = (SELECT id FROM projects WHERE name = :name)"  # for `run_sql`
BACKENDS = ["sqlite", "postgresql"] if POSTGRES_URL else ["sqlite"]


@contextmanager
def fresh_database(backend, folder, encoding="UTF8"):
    """The URL of an empty database, which is dropped afterwards."""
    name = f"intently_test_{uuid.uuid4().hex[:12]}"
    if backend == "sqlite":
        yield f"sqlite:///{folder / name}.db"
        return
    url = sa.make_url(POSTGRES_URL).set(drivername="postgresql+psycopg")
    engine = sa.create_engine(url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
    with engine.connect() as connection:
        locale = "" if encoding == "UTF8" else "LOCALE 'C'"
        connection.exec_driver_sql(
            f"CREATE DATABASE {name} ENCODING '{encoding}' {locale} TEMPLATE template0"
        )
    try:
        yield url.set(database=name).render_as_string(hide_password=False)
    finally:
        with engine.connect() as connection:
            connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


def run_sql(url, statement, **parameters):
    """Behind the service's back. Returns the rows, if there are any."""
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
        result = connection.execute(sa.text(statement), parameters)
        return [tuple(row) for row in result] if result.returns_rows else None


def back_up(url):
    """Returns a function that puts the database back as it is now, sequences too, under running servers."""
    if url.startswith("sqlite"):
        path, copy = sa.make_url(url).database, sqlite3.connect(":memory:")
        with closing(sqlite3.connect(path)) as live:
            live.backup(copy)

        def restore_file():
            with closing(sqlite3.connect(path, timeout=30)) as live:
                copy.backup(live)

        return restore_file

    engine, schema, saved = sa.create_engine(url, poolclass=sa.NullPool), sa.MetaData(), {}
    schema.reflect(engine)
    with engine.execution_options(isolation_level="REPEATABLE READ").begin() as connection:
        for table in schema.sorted_tables:
            with connection.connection.cursor().copy(
                f'COPY "{table.name}" TO STDOUT (FORMAT binary)'
            ) as rows:
                saved[f'"{table.name}"'] = b"".join(rows)
    sequences = run_sql(url, "SELECT sequencename, last_value FROM pg_sequences")

    def lock_tables(connection):
        """All or none: holding some while it waits for others could deadlock with a server's flush."""
        with suppress(sa.exc.OperationalError), connection.begin_nested():
            return connection.exec_driver_sql(f"LOCK TABLE {', '.join(saved)} IN EXCLUSIVE MODE NOWAIT")

    def restore_tables():
        with engine.begin() as connection:
            eventually(lambda: lock_tables(connection), every=0.01)
            for name in reversed(saved):
                connection.exec_driver_sql(f"DELETE FROM {name}")
            for name, content in saved.items():
                with connection.connection.cursor().copy(f"COPY {name} FROM STDIN (FORMAT binary)") as rows:
                    rows.write(content)
            for name, last in sequences:
                connection.execute(sa.select(sa.func.setval(name, last or 1, last is not None)))

    return restore_tables


def table_names(url):
    if url.startswith("sqlite") and not Path(sa.make_url(url).database).exists():
        return set()
    return set(sa.inspect(sa.create_engine(url, poolclass=sa.NullPool)).get_table_names())


def is_writing(url):
    """Whether anyone has a write open."""
    if not url.startswith("sqlite"):
        query = (
            "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND backend_xid IS NOT NULL"
        )
        return bool(run_sql(url, query))
    path = sa.make_url(url).database
    if not Path(f"{path}-wal").exists():  # asking sooner could make the change to WAL fail
        return False
    with closing(sqlite3.connect(path, timeout=0)) as connection:
        try:
            connection.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError:
            return True
    return False
