"""Model folders that a server without PyTorch hands to a worker, and what the worker made of them.

Each is a row of `models` with no record, so that no project lists it and its archives go with it.
"""

import uuid
from typing import Any

import sqlalchemy as sa

from intently.store import archives
from intently.store.jobs import database_time
from intently.store.tables import metadata, models

EXPORT = "export"  # the key of the result's archive

requests = sa.Table(
    "export_requests",
    metadata,
    sa.Column("model_id", sa.Text, sa.ForeignKey("models.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("status", sa.Text, nullable=False),  # queued, running or done
    sa.Column("expires_at", sa.Double, nullable=False),
    sa.Column("error", sa.Text),
)


def add(connection: sa.Connection, archive: bytes, seconds: float) -> str:
    request_id, expires_at = f"request-{uuid.uuid4().hex}", database_time(connection) + seconds
    connection.execute(models.insert().values(id=request_id))
    connection.execute(requests.insert().values(model_id=request_id, status="queued", expires_at=expires_at))
    archives.add(connection, request_id, archives.MODEL_FOLDER, archive)
    return request_id


def any_waiting(connection: sa.Connection) -> bool:
    waiting = sa.or_(requests.c.status == "queued", _is_expired(connection))
    return connection.execute(sa.select(sa.exists().where(waiting))).scalar_one()


def claim(connection: sa.Connection) -> str | None:
    """Those of servers that died while they waited go on the way."""
    expired = sa.select(requests.c.model_id).where(_is_expired(connection))
    connection.execute(models.delete().where(models.c.id.in_(expired)))
    oldest = sa.select(requests.c.model_id).filter_by(status="queued").order_by(requests.c.expires_at)
    request_id: str | None = connection.scalar(oldest.limit(1).with_for_update(skip_locked=True))
    connection.execute(requests.update().filter_by(model_id=request_id).values(status="running"))
    return request_id


def finish(connection: sa.Connection, request_id: str, export: bytes, error: str | None) -> None:
    """Nothing happens if the server has stopped waiting."""
    if archives.lock_model(connection, request_id):
        archives.add(connection, request_id, EXPORT, export)
        connection.execute(
            requests.update().filter_by(model_id=request_id).values(status="done", error=error)
        )


def finished(connection: sa.Connection, request_id: str) -> sa.Row[Any] | None:
    """The row has the `error`, if there was one."""
    return connection.execute(
        sa.select(requests.c.error).filter_by(model_id=request_id, status="done")
    ).first()


def remove(connection: sa.Connection, request_id: str) -> None:
    connection.execute(models.delete().where(models.c.id == request_id))


def _is_expired(connection: sa.Connection) -> sa.ColumnElement[bool]:
    return requests.c.expires_at < database_time(connection)
