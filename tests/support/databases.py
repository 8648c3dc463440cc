import os
import sqlite3
import uuid
from contextlib import closing, contextmanager
from pathlib import Path

import sqlalchemy as sa

POSTGRES_URL = os.environ.get("INTENTLY_TEST_POSTGRES_URL")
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
