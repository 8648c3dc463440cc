"""Queries that wait for review. A text stands once in a project, with how often it was asked."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import sqlalchemy as sa

from intently.store.database import chunks, insert_if_absent
from intently.store.projects import Project
from intently.store.tables import Id, Timestamp, digest, examples, metadata, project_column, projects

queries = sa.Table(
    "logged_queries",
    metadata,
    sa.Column("id", Id, primary_key=True),
    project_column(),
    sa.Column("digest", sa.LargeBinary, nullable=False),
    sa.Column("times", sa.BigInteger, nullable=False),
    sa.Column("last_seen", Timestamp, nullable=False),
    sa.Column("guess", sa.Text),
    sa.Column("confidence", sa.Double, nullable=False),
    sa.Column("reason", sa.Text, nullable=False),
    sa.Column("model_id", sa.Text, nullable=False),  # of the vector
    sa.Column("vector", sa.LargeBinary, nullable=False),
    sa.Column("text", sa.Text, nullable=False),
    sa.UniqueConstraint("project_id", "digest"),
    sa.Index(None, "project_id", "last_seen"),
    sqlite_autoincrement=True,
)


@dataclass(slots=True)
class QueryRecord:
    text: str
    times: int
    last_seen: datetime
    guess: str | None
    confidence: float
    reason: str
    model_id: str
    vector: bytes


def add(connection: sa.Connection, project_id: int, records: Sequence[QueryRecord], limit: int) -> None:
    """Past the limit, those that were asked longest ago go. The caller holds the project's lock."""
    in_project = queries.c.project_id == project_id
    again = (
        queries.update()
        .where(in_project, queries.c.digest == sa.bindparam("known"))
        .values(times=queries.c.times + sa.bindparam("more"))
    )
    latest = [name for name in QueryRecord.__dataclass_fields__ if name not in ("text", "times")]
    for chunk in chunks(records):
        by_digest = {digest(one.text): one for one in chunk}
        known = set(
            connection.scalars(sa.select(queries.c.digest).where(in_project, queries.c.digest.in_(by_digest)))
        )
        new, old = [], []
        for key, one in by_digest.items():
            values = {name: getattr(one, name) for name in latest}
            if key in known:
                old.append({"known": key, "more": one.times, **values})
            else:
                new.append(
                    {"project_id": project_id, "digest": key, "text": one.text, "times": one.times, **values}
                )
        for statement, rows in ((insert_if_absent(connection, queries), new), (again, old)):
            if rows:
                connection.execute(statement, rows)
    excess = sa.select(queries.c.id).where(in_project).order_by(queries.c.last_seen.desc()).offset(limit)
    connection.execute(queries.delete().where(queries.c.id.in_(excess)))


def waiting(connection: sa.Connection, project: Project, words: str) -> Sequence[Any]:
    """Not those that have expired, or have become examples in another way."""
    is_example = sa.exists().where(examples.c.project_id == project.id, examples.c.digest == queries.c.digest)
    query = sa.select(queries).where(_kept(project), ~is_example).order_by(queries.c.id)
    if words:
        query = query.where(queries.c.text.icontains(words, autoescape=True))
    return connection.execute(query).all()


def texts(connection: sa.Connection, project: Project, ids: Collection[int]) -> dict[int, str]:
    query = sa.select(queries.c.id, queries.c.text).where(_kept(project))
    rows = (row for chunk in chunks(ids) for row in connection.execute(query.where(queries.c.id.in_(chunk))))
    return {row.id: row.text for row in rows}


def set_vectors(connection: sa.Connection, model_id: str, vectors: Mapping[int, bytes]) -> None:
    statement = queries.update().where(queries.c.id == sa.bindparam("key")).values(model_id=model_id)
    connection.execute(statement, [{"key": key, "vector": vector} for key, vector in vectors.items()])


def remove(connection: sa.Connection, project_id: int, ids: Collection[int]) -> int:
    statement = queries.delete().where(queries.c.project_id == project_id)
    return sum(connection.execute(statement.where(queries.c.id.in_(chunk))).rowcount for chunk in chunks(ids))


def overdue(connection: sa.Connection) -> dict[int, datetime]:
    """The projects that hold queries past their retention, each with the time before which they go."""
    oldest = sa.select(sa.func.min(queries.c.last_seen)).where(queries.c.project_id == projects.c.id)
    rows = connection.execute(
        sa.select(projects.c.id, projects.c.log_retention_days, oldest.scalar_subquery())
    )
    return {key: _cutoff(days) for key, days, seen in rows if seen and seen < _cutoff(days)}


def expire(connection: sa.Connection, project_id: int, before: datetime) -> None:
    connection.execute(
        queries.delete().where(queries.c.project_id == project_id, queries.c.last_seen < before)
    )


def _cutoff(days: int) -> datetime:
    return datetime.now(UTC) - timedelta(days=days)


def _kept(project: Project) -> sa.ColumnElement[bool]:
    return (queries.c.project_id == project.id) & (queries.c.last_seen >= _cutoff(project.log_retention_days))
