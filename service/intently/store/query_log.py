"""Logged and uploaded queries. A text stands once in a project, with how often it was asked."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

import sqlalchemy as sa

from intently.schemas.common import Window
from intently.store import masked_values
from intently.store.database import chunks, insert_if_absent, note_deleted_text, upsert
from intently.store.paging import has_words, page
from intently.store.projects import Project
from intently.store.tables import Id, Timestamp, digest, examples, metadata, project_column, projects

ANSWER_DAYS = 30  # for so long, feedback on an answer finds its logged query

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
    sa.Column("uploaded", sa.Boolean, nullable=False, server_default=sa.false()),  # so it does not expire
    sa.Column("first_seen", Timestamp),
    sa.UniqueConstraint("project_id", "digest"),
    sa.Index(None, "project_id", "last_seen"),
    sqlite_autoincrement=True,
)

# The random part of each answer's id, for the queries that were logged.
answers = sa.Table(
    "logged_answers",
    metadata,
    sa.Column("query_id", Id, sa.ForeignKey("logged_queries.id", ondelete="CASCADE"), nullable=False),
    sa.Column("answer", sa.BigInteger, nullable=False),
    sa.Column("day", sa.Date, nullable=False),
    sa.PrimaryKeyConstraint("query_id", "answer"),
    sa.Index(None, "answer"),
    sa.Index(None, "day"),
)

_SHOWN = [column for column in queries.c if column.name not in ("vector", "digest")]
_LATEST = ("last_seen", "guess", "confidence", "reason", "model_id", "vector")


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
    answers: list[int] = field(default_factory=list)
    masked_values: set[str] = field(default_factory=set)  # only their hashes are stored


def add(
    connection: sa.Connection, project_id: int, records: Iterable[QueryRecord], *, uploaded: bool = False
) -> None:
    """Their texts must differ. The caller holds the project's lock."""
    insert = upsert(connection, queries)
    again: dict[str, Any] = {name: insert.excluded[name] for name in _LATEST}
    again |= {"times": queries.c.times + insert.excluded.times, **({"uploaded": True} if uploaded else {})}
    statement = insert.on_conflict_do_update(index_elements=["project_id", "digest"], set_=again)
    for chunk in chunks(records):
        by_digest = {digest(one.text): one for one in chunk}
        rows = [
            {"project_id": project_id, "digest": key, "uploaded": uploaded, "first_seen": one.last_seen}
            | {name: getattr(one, name) for name in ("text", "times", *_LATEST)}
            for key, one in by_digest.items()
        ]
        stored = connection.execute(statement.returning(queries.c.id, queries.c.digest), rows)
        links = [
            {"query_id": query_id, "answer": answer, "day": by_digest[key].last_seen.date()}
            for query_id, key in stored
            for answer in by_digest[key].answers
        ]
        if links:
            connection.execute(insert_if_absent(connection, answers), links)
        masked_values.add(
            connection, project_id, {key: record.masked_values for key, record in by_digest.items()}
        )


def keep_newest(connection: sa.Connection, project_id: int, limit: int) -> None:
    """Of the logged ones, those that were asked longest ago go."""
    logged = sa.select(queries.c.id).where(queries.c.project_id == project_id, ~queries.c.uploaded)
    _delete(connection, queries.c.id.in_(logged.order_by(queries.c.last_seen.desc()).offset(limit)))


def count(connection: sa.Connection, project_id: int, *, uploaded_only: bool = False) -> int:
    query = sa.select(sa.func.count()).where(queries.c.project_id == project_id)
    return connection.execute(query.where(queries.c.uploaded) if uploaded_only else query).scalar_one()


def uploaded_digests(connection: sa.Connection, project_id: int) -> set[bytes]:
    return set(
        connection.scalars(
            sa.select(queries.c.digest).where(queries.c.project_id == project_id, queries.c.uploaded)
        )
    )


def waiting(connection: sa.Connection, project: Project, words: str = "") -> Sequence[Any]:
    """Not those that have expired, or have become examples in another way. Their texts are left out."""
    columns = queries.c["id", "times", "guess", "confidence", "reason", "model_id", "uploaded", "first_seen"]
    return connection.execute(
        sa.select(*columns).where(_waiting(project, words)).order_by(queries.c.id)
    ).all()


def search(
    connection: sa.Connection, project: Project, words: str, window: Window
) -> tuple[Sequence[Any], int]:
    query = sa.select(*_SHOWN).where(_kept(project), has_words(words, queries.c.text) if words else sa.true())
    return page(connection, query.order_by(queries.c.id), window)


def by_id(connection: sa.Connection, project: Project, ids: Iterable[int]) -> dict[int, Any]:
    return {
        row.id: row
        for row in _rows(connection, sa.select(*_SHOWN).where(_of(project.id), _is_fresh(project)), ids)
    }


def texts(connection: sa.Connection, project: Project, ids: Iterable[int]) -> dict[int, str]:
    query = sa.select(queries.c.id, queries.c.text).where(_of(project.id), _is_fresh(project))
    return {row.id: row.text for row in _rows(connection, query, ids)}


def vectors(connection: sa.Connection, project_id: int, ids: Iterable[int]) -> Iterator[Any]:
    return _rows(connection, sa.select(queries.c.id, queries.c.vector).where(_of(project_id)), ids)


def every_text(connection: sa.Connection, project_id: int) -> Iterator[Any]:
    """Expired or not."""
    query = sa.select(*queries.c["id", "text"]).where(queries.c.project_id == project_id)
    return iter(connection.execute(query))


def set_vectors(connection: sa.Connection, model_id: str, vectors: Mapping[int, bytes]) -> None:
    statement = queries.update().where(queries.c.id == sa.bindparam("key")).values(model_id=model_id)
    connection.execute(statement, [{"key": key, "vector": vector} for key, vector in vectors.items()])


def remove(connection: sa.Connection, project_id: int, ids: Collection[int]) -> int:
    return sum(_delete(connection, _of(project_id) & queries.c.id.in_(chunk)) for chunk in chunks(ids))


def remove_all(connection: sa.Connection, project_id: int) -> int:
    return _delete(connection, queries.c.project_id == project_id)


def overdue(connection: sa.Connection) -> dict[int, datetime]:
    """The projects that hold queries past their retention, each with the time before which they go."""
    oldest = sa.select(sa.func.min(queries.c.last_seen)).where(
        queries.c.project_id == projects.c.id, ~queries.c.uploaded
    )
    return past_retention(connection, oldest)


def past_retention(connection: sa.Connection, oldest: sa.Select[Any]) -> dict[int, datetime]:
    """`oldest` selects a time for each row of `projects`."""
    rows = connection.execute(
        sa.select(projects.c.id, projects.c.log_retention_days, oldest.scalar_subquery())
    )
    return {key: _cutoff(days) for key, days, seen in rows if seen and seen < _cutoff(days)}


def expire(connection: sa.Connection, project_id: int, before: datetime) -> None:
    _delete(
        connection,
        (queries.c.project_id == project_id) & ~queries.c.uploaded & (queries.c.last_seen < before),
    )


def old_answers() -> sa.ColumnElement[bool]:
    return answers.c.day < _cutoff(ANSWER_DAYS).date()


def _delete(connection: sa.Connection, condition: sa.ColumnElement[bool]) -> int:
    if removed := connection.execute(queries.delete().where(condition)).rowcount:
        note_deleted_text(connection)
    return removed


def _rows(connection: sa.Connection, query: sa.Select[Any], ids: Iterable[int]) -> Iterator[Any]:
    statement = query.where(queries.c.id.in_(sa.bindparam("ids", expanding=True)))
    return (row for chunk in chunks(ids) for row in connection.execute(statement, {"ids": chunk}))


def _cutoff(days: int) -> datetime:
    return datetime.now(UTC) - timedelta(days=days)


def _of(project_id: int) -> sa.ColumnElement[bool]:
    """Beside a list of ids. The sum makes SQLite look them up, and not walk the project's index."""
    return queries.c.project_id + 0 == project_id


def _is_fresh(project: Project) -> sa.ColumnElement[bool]:
    return queries.c.uploaded | (queries.c.last_seen >= _cutoff(project.log_retention_days))


def _kept(project: Project) -> sa.ColumnElement[bool]:
    return (queries.c.project_id == project.id) & _is_fresh(project)


def _waiting(project: Project, words: str) -> sa.ColumnElement[bool]:
    is_example = sa.exists().where(examples.c.project_id == project.id, examples.c.digest == queries.c.digest)
    return sa.and_(_kept(project), ~is_example, has_words(words, queries.c.text) if words else sa.true())
