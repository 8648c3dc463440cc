"""Jobs as rows. A worker holds one by a lease on the database's clock, and every claim has a new token."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, get_args

import sqlalchemy as sa

from intently.errors import NotFound
from intently.schemas.common import Window
from intently.schemas.training import JobKind, JobStatus
from intently.store.database import Database
from intently.store.paging import page
from intently.store.tables import Id, Timestamp, created_column, metadata, project_column, projects

_LIVE = sa.text("status IN ('queued', 'running')")  # spelled out, or SQLite would not use the index

jobs = sa.Table(
    "jobs",
    metadata,
    sa.Column("id", Id, primary_key=True),
    project_column(),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("status", sa.Text, nullable=False, default="queued"),
    sa.Column("options", sa.JSON),
    sa.Column("base_id", sa.Text),
    sa.Column("replaces_id", sa.Text, nullable=False),
    sa.Column("model_id", sa.Text),
    sa.Column("verdict", sa.JSON),
    sa.Column("progress", sa.Double, nullable=False, default=0),
    sa.Column("stage", sa.Text),
    sa.Column("device", sa.Text),
    sa.Column("message", sa.Text),
    sa.Column("error", sa.Text),
    sa.Column("activated", sa.Boolean, nullable=False, default=False),
    sa.Column("attempts", sa.Integer, nullable=False, default=0),
    sa.Column("token", sa.Integer, nullable=False, default=0),
    sa.Column("leased_until", sa.Double, nullable=False, default=0),
    created_column(),
    sa.Column("started_at", Timestamp),
    sa.Column("finished_at", Timestamp),
    sa.Index(None, "project_id", "id"),
    sa.Index("uq_jobs_live", "project_id", unique=True, sqlite_where=_LIVE, postgresql_where=_LIVE),
    sqlite_autoincrement=True,
)

workers = sa.Table(
    "workers",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("alive_until", sa.Double, nullable=False),
    sa.Column("has_pytorch", sa.Boolean, nullable=False, server_default=sa.true()),
)


@dataclass(frozen=True)
class StoredJob:
    id: int
    project_id: int
    kind: JobKind
    status: JobStatus
    options: dict[str, Any] | None
    base_id: str | None
    replaces_id: str  # the model that was active when the job was asked for
    model_id: str | None  # of a retrain, its second checkpoint
    verdict: dict[str, Any] | None  # and its first
    progress: float
    stage: str | None
    device: str | None
    message: str | None
    error: str | None
    activated: bool
    attempts: int
    token: int
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class LeaseLost(Exception):
    """The job was cancelled, went with its project, or outlived its lease."""


_COLUMNS = [jobs.c[name] for name in StoredJob.__dataclass_fields__]


def add(connection: sa.Connection, project_id: int, kind: JobKind, **values: Any) -> StoredJob:
    """The caller holds the project's lock, and has found no live job."""
    statement = jobs.insert().values(project_id=project_id, kind=kind, **values)
    return StoredJob(*connection.execute(statement.returning(*_COLUMNS)).one())


def live(connection: sa.Connection, project_id: int) -> StoredJob | None:
    return _first(connection, sa.select(*_COLUMNS).where(jobs.c.project_id == project_id, _LIVE))


def get(connection: sa.Connection, project_id: int, job_id: int) -> StoredJob:
    query = sa.select(*_COLUMNS).where(jobs.c.project_id == project_id, jobs.c.id == job_id)
    if job := _first(connection, query):
        return job
    raise NotFound(f"This project has no job {job_id}. GET /admin/jobs lists them.", code="job_not_found")


def search(connection: sa.Connection, project_id: int, window: Window) -> tuple[list[StoredJob], int]:
    query = sa.select(*_COLUMNS).where(jobs.c.project_id == project_id).order_by(jobs.c.id.desc())
    rows, total = page(connection, query, window)
    return [StoredJob(*row) for row in rows], total


def project_name(connection: sa.Connection, job: StoredJob) -> str:
    name: str = connection.execute(
        sa.select(projects.c.name).where(projects.c.id == job.project_id)
    ).scalar_one()
    return name


def count_by_status(connection: sa.Connection) -> dict[str, int]:
    """Over all projects, with every status."""
    rows = connection.execute(sa.select(jobs.c.status, sa.func.count()).group_by(jobs.c.status))
    return dict.fromkeys(get_args(JobStatus), 0) | {row.status: row[1] for row in rows}


def cancel(connection: sa.Connection, job_id: int) -> None:
    connection.execute(jobs.update().where(jobs.c.id == job_id, _LIVE).values(ending("cancelled")))


def any_waiting(connection: sa.Connection, has_pytorch: bool = True) -> bool:
    return connection.execute(_waiting(connection, has_pytorch)).first() is not None


def claim(
    connection: sa.Connection, lease_seconds: float, most_attempts: int, has_pytorch: bool = True
) -> StoredJob | None:
    """The oldest job that nobody holds. One that has had all its attempts fails on the way."""
    while job := _first(connection, _waiting(connection, has_pytorch).with_for_update(skip_locked=True)):
        update = jobs.update().where(jobs.c.id == job.id)
        if job.attempts < most_attempts:
            taken = update.values(
                status="running",
                stage="starting",
                message=None,
                attempts=job.attempts + 1,
                token=job.token + 1,
                leased_until=database_time(connection) + lease_seconds,
                started_at=job.started_at or datetime.now(UTC),
            )
            return _first(connection, taken.returning(*_COLUMNS))
        cause = job.message or "Its worker stopped answering. See that worker's log."
        error = f"The job was given up after attempt {job.attempts}. {cause}"
        connection.execute(update.values(ending("failed", error=error)))
    return None


def hold(connection: sa.Connection, job_id: int, token: int, **values: Any) -> StoredJob:
    """The fence: every write of a worker comes with this one, which raises unless the job is still its."""
    held = jobs.update().where(
        jobs.c.id == job_id,
        jobs.c.token == token,
        jobs.c.status == "running",
        jobs.c.leased_until > database_time(connection),
    )
    if job := _first(connection, held.values(token=token, **values).returning(*_COLUMNS)):
        return job
    raise LeaseLost


def renew(connection: sa.Connection, job: StoredJob, lease_seconds: float) -> None:
    hold(connection, job.id, job.token, leased_until=database_time(connection) + lease_seconds)


def release(connection: sa.Connection, job: StoredJob, failure: str | None) -> None:
    """Put it back in the queue. Without a failure, the attempt does not count."""
    values = {"status": "queued", "stage": None, "leased_until": 0, "message": failure}
    hold(connection, job.id, job.token, attempts=job.attempts - (failure is None), **values)


def ending(status: JobStatus, **values: Any) -> dict[str, Any]:
    """The values that end a job."""
    whole = {"progress": 1} if status == "succeeded" else {}
    return (
        {"status": status, "stage": None, "message": None, "finished_at": datetime.now(UTC)} | whole | values
    )


def announce(connection: sa.Connection, worker_id: str, seconds: float, has_pytorch: bool = True) -> None:
    """The worker counts as alive for so long."""
    now = database_time(connection)
    stale = sa.select(workers.c.id).where(workers.c.alive_until < now).with_for_update(skip_locked=True)
    connection.execute(workers.delete().where(sa.or_(workers.c.id == worker_id, workers.c.id.in_(stale))))
    connection.execute(
        workers.insert().values(id=worker_id, alive_until=now + seconds, has_pytorch=has_pytorch)
    )


def count_workers(connection: sa.Connection, id_prefix: str = "", with_pytorch: bool = False) -> int:
    chosen = workers.c.id.startswith(id_prefix, autoescape=True)
    alive = sa.select(sa.func.count()).where(chosen, workers.c.alive_until > database_time(connection))
    return connection.execute(alive.where(workers.c.has_pytorch) if with_pytorch else alive).scalar_one()


def limit_pauses(database: Database, seconds: float) -> None:
    """Have PostgreSQL undo the transaction of a process that freezes, whose locks would stop the others."""
    if not database.is_sqlite:
        statement = f"SET LOCAL idle_in_transaction_session_timeout = {round(1000 * seconds)}"
        sa.event.listen(database.engine, "begin", lambda connection: connection.exec_driver_sql(statement))


def _waiting(connection: sa.Connection, has_pytorch: bool) -> sa.Select[Any]:
    unheld = jobs.c.leased_until <= database_time(connection)
    within_reach = sa.true() if has_pytorch else jobs.c.kind != "retrain"
    return sa.select(*_COLUMNS).where(_LIVE, unheld, within_reach).order_by(jobs.c.created_at).limit(1)


def database_time(connection: sa.Connection) -> sa.ColumnElement[float]:
    """Seconds since 1970 by the database, since the workers' own clocks can differ."""
    if connection.dialect.name == "sqlite":
        return sa.literal_column("((julianday('now') - 2440587.5) * 86400)", sa.Double())
    return sa.literal_column("date_part('epoch', clock_timestamp())", sa.Double())


def _first(connection: sa.Connection, statement: sa.Executable) -> StoredJob | None:
    row = connection.execute(statement).first()
    return StoredJob(*row) if row else None
