"""Queries that became examples, kept for as long as the history can take that back."""

from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import date, datetime
from typing import Any, NamedTuple

import sqlalchemy as sa
from pydantic_core import to_jsonable_python

from intently.store import query_log
from intently.store.database import chunks, insert_if_absent, note_deleted_text
from intently.store.projects import Project
from intently.store.query_log import answers, queries
from intently.store.tables import Id, Timestamp, metadata, project_column, projects
from intently.store.write import Write

labelled = sa.Table(
    "labelled_queries",
    metadata,
    sa.Column("id", Id, primary_key=True),
    project_column(),
    sa.Column("revision", sa.BigInteger, nullable=False),  # the last of `moved_at`
    # The revisions that took the query out of the log and that put it back, in turn.
    sa.Column("moved_at", sa.JSON, nullable=False),
    sa.Column("digest", sa.LargeBinary, nullable=False),
    # These three are null while it is in the log. So is `last_seen` for an upload, which does not expire.
    sa.Column("text", sa.Text),
    sa.Column("last_seen", Timestamp),
    sa.Column("details", sa.JSON),
    sa.ForeignKeyConstraint(
        ["project_id", "revision"],
        ["history.project_id", "history.revision"],
        ondelete="CASCADE",
        deferrable=True,  # a write records its history last
        initially="DEFERRED",
    ),
    sa.Index(None, "project_id", "revision"),
)

_DETAILS = ("id", "times", "first_seen", "last_seen", "guess", "confidence", "reason", "uploaded")
_IN_THE_LOG = {"text": None, "last_seen": None, "details": None}
_UPDATE = labelled.update().where(labelled.c.id == sa.bindparam("key"))


class Moves(NamedTuple):
    """Rows of `labelled`."""

    returning: list[Any]  # to the log
    leaving: list[Any]  # again, since the undoing of their labelling is itself taken back


def take(write: Write, ids: Collection[int]) -> int:
    """Take queries out of the log, and return how many were there."""
    connection, project = write.connection, write.project
    if project.history_days:
        own = {"project_id": project.id, "revision": project.revision, "moved_at": [project.revision]}
        for chunk in chunks(_saved(connection, project.id, queries.c.id, ids)):
            connection.execute(labelled.insert(), [own | values for values in chunk])
    return query_log.remove(connection, project.id, ids)


def moves_to_undo(connection: sa.Connection, project: Project, revision: int) -> Moves:
    return _moves(connection, project, revision - 1, lambda moved_at: revision in moved_at)


def moves_to_revert(connection: sa.Connection, project: Project, revision: int) -> Moves:
    return _moves(connection, project, revision, lambda _: True)


def move(write: Write, moves: Moves) -> None:
    connection, project = write.connection, write.project
    for row in moves.returning:
        _put_back(connection, row)
    leaving = {row.digest: row for row in moves.leaving}
    saved = list(_saved(connection, project.id, queries.c.digest, leaving))
    query_log.remove(connection, project.id, [values["details"]["id"] for values in saved])
    updates = [(row, _IN_THE_LOG | {"digest": row.digest}) for row in moves.returning]
    updates += [(leaving[values["digest"]], values) for values in saved]
    rows = [
        {"key": row.id, "revision": project.revision, "moved_at": [*row.moved_at, project.revision], **values}
        for row, values in updates
    ]
    for chunk in chunks(rows):
        connection.execute(_UPDATE, chunk)


def every_text(connection: sa.Connection, project_id: int) -> Sequence[str | None]:
    query = sa.select(labelled.c.text).where(labelled.c.project_id == project_id).order_by(labelled.c.id)
    return connection.scalars(query).all()


def remove(connection: sa.Connection, project_id: int, digests: Collection[bytes]) -> None:
    statement = labelled.delete().where(labelled.c.project_id == project_id)
    for chunk in chunks(digests):
        connection.execute(statement.where(labelled.c.digest.in_(chunk)))


def overdue(connection: sa.Connection) -> dict[int, datetime]:
    """As `query_log.overdue`: a logged query is kept no longer for having been labelled."""
    oldest = sa.select(sa.func.min(labelled.c.last_seen)).where(labelled.c.project_id == projects.c.id)
    return query_log.past_retention(connection, oldest)


def expire(connection: sa.Connection, project_id: int, before: datetime) -> None:
    old = labelled.delete().where(labelled.c.project_id == project_id, labelled.c.last_seen < before)
    if connection.execute(old).rowcount:
        note_deleted_text(connection)


def _moves(
    connection: sa.Connection, project: Project, revision: int, is_wanted: Callable[[list[int]], bool]
) -> Moves:
    """What puts the wanted queries where they were at that revision."""
    moves = Moves([], [])
    since = sa.select(labelled).where(labelled.c.project_id == project.id, labelled.c.revision > revision)
    for row in connection.execute(since.order_by(labelled.c.id)):
        if is_wanted(row.moved_at) and sum(moved > revision for moved in row.moved_at) % 2:
            (moves.leaving if row.text is None else moves.returning).append(row)
    leaving = {row.digest: row for row in moves.leaving}
    logged = {values["digest"] for values in _saved(connection, project.id, queries.c.digest, leaving)}
    logged.update(row.digest for row in moves.returning)
    return Moves(moves.returning, [row for key, row in leaving.items() if key in logged])


def _saved(
    connection: sa.Connection, project_id: int, column: sa.Column[Any], keys: Collection[Any]
) -> Iterator[dict[str, Any]]:
    """The logged queries with these keys, as values for `labelled`. Their vectors can be made again."""
    shown = sa.select(*queries.c["digest", "text", *_DETAILS]).where(queries.c.project_id == project_id)
    for chunk in chunks(keys):
        rows = connection.execute(shown.where(column.in_(chunk))).all()
        links: dict[int, list[tuple[int, date]]] = {row.id: [] for row in rows}
        for query_id, answer, day in connection.execute(
            answers.select().where(answers.c.query_id.in_(links))
        ):
            links[query_id].append((answer, day))
        for row in rows:
            details = {name: getattr(row, name) for name in _DETAILS} | {"answers": links[row.id]}
            yield {
                "digest": row.digest,
                "text": row.text,
                "last_seen": None if row.uploaded else row.last_seen,
                "details": to_jsonable_python(details),
            }


def _put_back(connection: sa.Connection, row: Any) -> None:
    """Under its old id. If the text has been asked since, the two become one."""
    values = {name: row.details[name] for name in _DETAILS}
    values |= {name: datetime.fromisoformat(values[name]) for name in ("first_seen", "last_seen")}
    key = {"project_id": row.project_id, "digest": row.digest}
    if since := connection.execute(queries.select().filter_by(**key)).first():
        query_id = since.id
        merged = {
            "times": since.times + values["times"],
            "uploaded": since.uploaded or values["uploaded"],
            "first_seen": min(since.first_seen, values["first_seen"]),
            "last_seen": max(since.last_seen, values["last_seen"]),
        }
        connection.execute(queries.update().filter_by(id=query_id), merged)
    else:
        query_id = values["id"]
        connection.execute(queries.insert(), key | values | {"text": row.text, "model_id": "", "vector": b""})
    if links := row.details["answers"]:
        rows = [
            {"query_id": query_id, "answer": answer, "day": date.fromisoformat(day)} for answer, day in links
        ]
        connection.execute(insert_if_absent(connection, answers), rows)
