"""Connections and transactions. All that differs between SQLite and PostgreSQL is here."""

import logging
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import sqlalchemy as sa
from filelock import FileLock
from sqlalchemy.dialects import postgresql, sqlite

from intently.errors import Invalid, Unavailable

T = TypeVar("T")
log = logging.getLogger(__name__)

CONNECT_SECONDS = 2
SQLITE_BUSY_SECONDS = 120
SQLITE_READER_SECONDS = 5  # that an erasure waits for old snapshots to close, holding no lock
POLL_SECONDS = 0.005
POSTGRES_WRITERS = 10  # of a pool's 15 connections, so that writers who wait for a lock leave some to readers
OLDEST_SQLITE = (3, 35)  # it brought RETURNING
MAX_VARIABLES = 900  # some builds of SQLite allow only 999 in a statement

_AWAY = "The database does not answer. Try again shortly; if it lasts, check INTENTLY_DATABASE_URL."
_URL_HELP = "Set INTENTLY_DATABASE_URL to sqlite:///PATH or postgresql://USER:PASSWORD@HOST/NAME."


def chunks(items: Iterable[T], size: int = MAX_VARIABLES) -> Iterator[list[T]]:
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk


def insert_if_absent(connection: sa.Connection, table: sa.Table) -> sa.Insert:
    if connection.dialect.name == "sqlite":
        return sqlite.insert(table).on_conflict_do_nothing()
    return postgresql.insert(table).on_conflict_do_nothing()


def upsert(connection: sa.Connection, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    """An insert that has `on_conflict_do_update` and `excluded`."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def note_deleted_text(connection: sa.Connection) -> None:
    """This transaction deletes text that nothing holds any more, so it must leave SQLite's log too.

    The note is in the file's header, where it outlasts this process and any other can act on it.
    """
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("PRAGMA user_version = 1")


class Database:
    def __init__(self, url: str) -> None:
        self.url = _parse(url)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        # Writers take turns by a row's lock. At a stricter level, those that waited for it would fail.
        self.engine = self._create_engine(
            **{} if self.is_sqlite else {"pool_pre_ping": True, "isolation_level": "READ COMMITTED"}
        )
        self._direct = self._create_engine(isolation_level="AUTOCOMMIT", pool_reset_on_return=None)
        self._driver = self.engine.dialect.loaded_dbapi
        # SQLite's own wait for its one writer polls, and is not fair.
        self._writers = threading.Semaphore(1 if self.is_sqlite else POSTGRES_WRITERS)
        self._turns: WeakValueDictionary[str | int, threading.Semaphore] = WeakValueDictionary()
        self._finding_turn = threading.Lock()
        self._file_lock = (
            FileLock(f"{Path(str(self.url.database)).resolve()}.lock", thread_local=False)
            if self.is_sqlite
            else None
        )
        self._away_until = 0.0

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """One snapshot, however many statements read it."""
        with self.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def write(self, project: str | int | None = None) -> Iterator[sa.Connection]:
        """A transaction that is durable once the block has ended, and undone if the block raises.

        Name the project that it will lock: that one's other writers then wait here, and hold no connection.
        """
        turn = nullcontext() if project is None else self._turn_of(project)
        with turn, self.writer() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()
            if self.is_sqlite:
                _purge_log(connection)

    @contextmanager
    def writer(self) -> Iterator[sa.Connection]:
        """A connection that may write, with no transaction begun.

        Before 3.51.3, SQLite can lose a commit that meets another process's checkpoint (the WAL-reset bug).
        Its own write lock does not cover checkpoints, so processes take a lock of ours for both.
        """
        with self._writers, self._other_processes_locked_out(), self.connect() as connection:
            yield connection

    def purge_log(self) -> bool:
        """Overwrite deleted text that SQLite's log still holds. False if a reader is using the log."""
        if not self.is_sqlite or not self.fetch("PRAGMA user_version")[0][0]:
            return True
        with self.writer() as connection:
            return _purge_log(connection)

    def compact(self) -> bool:
        """Rewrite SQLite's file, to leave no trace of deleted rows. False if a reader is in the way."""
        if self.is_sqlite:
            with self.writer() as connection:
                note_deleted_text(connection)
                connection.exec_driver_sql("VACUUM")
        deadline = time.monotonic() + SQLITE_READER_SECONDS
        while not (is_purged := self.purge_log()) and time.monotonic() < deadline:
            time.sleep(0.1)
        return is_purged

    @contextmanager
    def connect(self) -> Iterator[sa.Connection]:
        self._refuse_while_away()
        try:
            with self.engine.connect() as connection:
                yield connection
        except sa.exc.DBAPIError as error:
            if not self._is_outage(error.orig):
                raise
            raise self._unavailable(error.orig) from error
        except sa.exc.TimeoutError as error:
            raise Unavailable("Every connection to the database is busy. Try again shortly.") from error

    def fetch(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        """One SELECT with `?` parameters, straight on the driver, for the few that a query waits for."""
        self._refuse_while_away()
        return self._fetch(sql if self.is_sqlite else sql.replace("?", "%s"), parameters)

    def ping(self) -> None:
        """Raises Unavailable unless the database answers. It asks even while others are refused."""
        self._fetch("SELECT 1 FROM projects LIMIT 1", ())
        self._away_until = 0.0

    def close(self) -> None:
        self.engine.dispose()
        self._direct.dispose()

    def _turn_of(self, project: str | int) -> threading.Semaphore:
        with self._finding_turn:
            return self._turns.setdefault(project, threading.Semaphore())

    def _other_processes_locked_out(self) -> AbstractContextManager[object]:
        if self._file_lock is None:
            return nullcontext()
        try:
            return self._file_lock.acquire(SQLITE_BUSY_SECONDS, POLL_SECONDS)
        except OSError as error:
            raise self._unavailable(error) from error

    def _fetch(self, sql: str, parameters: Sequence[Any], *, retry: bool = True) -> list[Any]:
        try:
            connection = self._direct.raw_connection()
        except (self._driver.Error, sa.exc.OperationalError, sa.exc.TimeoutError) as error:
            raise self._unavailable(error) from error
        try:
            cursor = connection.cursor()
            cursor.execute(sql, parameters)
            return list(cursor.fetchall())
        except self._driver.Error as error:
            if not self._is_outage(error):
                raise
            connection.invalidate()
            # After a restart of the database, every pooled connection is as dead as that one.
            self._direct.dispose()
            if not retry or isinstance(error, TimeoutError):
                raise self._unavailable(error) from error
        finally:
            connection.close()
        return self._fetch(sql, parameters, retry=False)

    def _is_outage(self, error: BaseException | None) -> bool:
        """As against a mistake in a statement.

        PostgreSQL's InternalError covers a read-only server, and SQLite's bare DatabaseError a damaged file.
        """
        driver = self._driver
        outages = (driver.OperationalError, driver.InterfaceError, driver.InternalError)
        return isinstance(error, outages) or type(error) is driver.DatabaseError

    def _refuse_while_away(self) -> None:
        if time.monotonic() < self._away_until:
            raise Unavailable(_AWAY)

    def _unavailable(self, cause: BaseException | None) -> Unavailable:
        # An error without a code never came from a server. Its text names hosts, so it is only logged.
        if not self.is_sqlite and getattr(cause, "sqlstate", None) is None:
            if time.monotonic() >= self._away_until:
                log.error("The database does not answer: %s", cause)
            self._away_until = time.monotonic() + CONNECT_SECONDS + 1
            return Unavailable(_AWAY)
        reason = str(cause).partition("\n")[0]
        log.error("The database failed: %s", reason)
        return Unavailable(f"The database failed: {reason}. Check it and its disk, then try again.")

    def _create_engine(self, **options: Any) -> sa.Engine:
        if self.is_sqlite:
            arguments: dict[str, Any] = {"isolation_level": None, "timeout": SQLITE_BUSY_SECONDS}
            options["max_overflow"] = -1
        else:
            defaults = {"connect_timeout": CONNECT_SECONDS, "tcp_user_timeout": 5000, "keepalives_idle": 5}
            arguments = {name: value for name, value in defaults.items() if name not in self.url.query}
            arguments["client_encoding"] = "UTF8"
        # Parameters are users' text, which stays out of errors and logs.
        engine = sa.create_engine(self.url, connect_args=arguments, hide_parameters=True, **options)
        if self.is_sqlite:
            sa.event.listen(engine, "connect", _set_up_sqlite)
        else:
            sa.event.listen(engine, "do_connect", _connect_to_postgres)
        return engine


def _purge_log(connection: sa.Connection) -> bool:
    """It waits for no reader, since every writer would wait with it."""
    if not connection.exec_driver_sql("PRAGMA user_version").scalar():
        return True
    connection.exec_driver_sql("PRAGMA busy_timeout = 0")
    try:
        if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
            return False
        connection.exec_driver_sql("PRAGMA user_version = 0")
    except sa.exc.OperationalError:  # such as a full disk; what was committed stands
        return False
    finally:
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {1000 * SQLITE_BUSY_SECONDS}")
    return True


def _parse(text: str) -> sa.URL:
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        raise Invalid(f"The database's URL cannot be read. {_URL_HELP}") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite" or not url.database or url.database == ":memory:":
        raise Invalid(f"Intently keeps its data in an SQLite file or in PostgreSQL. {_URL_HELP}")
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise Invalid(
            f"This Python has SQLite {sqlite3.sqlite_version}, and Intently needs 3.35 or later. "
            "Install a newer Python, or use PostgreSQL."
        )
    path = Path(url.database).expanduser()
    path.parent.mkdir(parents=True, exist_ok=True)
    return url.set(drivername="sqlite", database=str(path))


def _connect_to_postgres(_dialect: object, _record: object, arguments: Any, options: Any) -> Any:
    from intently.store.postgres import ProbingConnection  # psycopg takes a tenth of a second to import

    return ProbingConnection.open(*arguments, **options)


def _set_up_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA secure_delete = ON")
    connection.execute("PRAGMA journal_size_limit = 67108864")  # or one import leaves a huge log behind
    # The built-in one knows only ASCII, and a search should find "É" by "é".
    connection.create_function("lower", 1, lambda text: text and text.lower(), deterministic=True)
