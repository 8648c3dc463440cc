from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from intently import __version__
from intently.errors import Conflict
from intently.store.database import Database

_ADVISORY_LOCK = int.from_bytes(b"intently")


def open_database(url: str) -> Database:
    database = Database(url)
    migrate(database)
    return database


def migrate(database: Database, earlier_release: Path | None = None) -> bool:
    """Bring the schema up to date in one transaction. Of processes that start together, one returns True.

    `earlier_release` is 0.5.0's wheel or checkout, for stored models that borrow its weights.
    """
    config = Config()
    config.set_main_option("script_location", "intently_migrations:")
    scripts = ScriptDirectory.from_config(config)
    with database.read() as connection:
        if _is_current(connection, scripts):
            return False
    with exclusively(database) as connection:
        if _is_current(connection, scripts):
            return False
        config.attributes.update(connection=connection, earlier_release=earlier_release)
        command.upgrade(config, "heads")
    return True


def _is_current(connection: sa.Connection, scripts: ScriptDirectory) -> bool:
    applied = set(MigrationContext.configure(connection).get_current_heads())
    if unknown := applied - {script.revision for script in scripts.walk_revisions()}:
        raise Conflict(
            f"The database was written by a newer release: Intently {__version__} does not know its schema "
            f"{min(unknown)!r}, and has left it untouched. Upgrade Intently, or restore a backup."
        )
    return applied == set(scripts.get_heads())


@contextmanager
def exclusively(database: Database) -> Iterator[sa.Connection]:
    """A transaction in which to change the schema."""
    if not database.is_sqlite:
        with database.connect() as connection:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
            yield connection
            connection.commit()
        return
    # Two processes that turn WAL on together do not wait for each other: one fails.
    with database.writer() as connection:
        connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        # Altering a table copies and drops it, and the drop must not cascade.
        connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
        connection.detach()
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        yield connection
        connection.commit()
