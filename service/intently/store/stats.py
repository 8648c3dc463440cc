"""Counts of answers by day and class, and feedback on them. Neither holds a query's text."""

from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Any

import sqlalchemy as sa

from intently.store.database import upsert
from intently.store.query_log import answers, old_answers
from intently.store.tables import Timestamp, metadata, project_column

KEPT_DAYS = 400
NO_CLASS = ""  # no name is blank

daily_counts = sa.Table(
    "daily_counts",
    metadata,
    project_column(),
    sa.Column("day", sa.Date, nullable=False),
    sa.Column("label", sa.Text, nullable=False),  # of the class that ranked first
    sa.Column("reason", sa.Text, nullable=False),
    sa.Column("queries", sa.BigInteger, nullable=False),
    sa.Column("confidence", sa.Double, nullable=False),  # their sum
    sa.PrimaryKeyConstraint("project_id", "day", "label", "reason"),
)

feedback = sa.Table(
    "feedback",
    metadata,
    project_column(),
    sa.Column("answer", sa.BigInteger, nullable=False),
    sa.Column("day", sa.Date, nullable=False),  # of the answer
    sa.Column("at", Timestamp, nullable=False),
    sa.Column("given", sa.Text),  # the answer's label
    sa.Column("label", sa.Text),  # what it should have been
    sa.PrimaryKeyConstraint("project_id", "answer"),
    sa.Index(None, "project_id", "day"),
)

Counts = Mapping[tuple[date, str, str], Sequence[float]]  # by day, label and reason: queries and confidence


def add_counts(connection: sa.Connection, project_id: int, counts: Counts) -> None:
    insert = upsert(connection, daily_counts)
    sums = {name: daily_counts.c[name] + insert.excluded[name] for name in ("queries", "confidence")}
    rows = [
        {
            "project_id": project_id,
            "day": day,
            "label": label,
            "reason": reason,
            "queries": int(queries),
            "confidence": total,
        }
        for (day, label, reason), (queries, total) in sorted(
            counts.items()
        )  # so that replicas cannot deadlock
    ]
    connection.execute(
        insert.on_conflict_do_update(index_elements=list(daily_counts.primary_key), set_=sums), rows
    )


def rename_label(connection: sa.Connection, project_id: int, label: str, new_label: str) -> None:
    """Its counts are added to those that the new label has."""
    statement = daily_counts.delete().filter_by(project_id=project_id, label=label).returning(daily_counts)
    if rows := connection.execute(statement).all():
        counts = {(row.day, new_label, row.reason): (row.queries, row.confidence) for row in rows}
        add_counts(connection, project_id, counts)


def add_feedback(
    connection: sa.Connection, project_id: int, answer: int, day: date, given: str | None, label: str | None
) -> None:
    """Later feedback on an answer replaces earlier."""
    latest = {"label": label, "at": datetime.now(UTC)}
    insert = upsert(connection, feedback).values(
        project_id=project_id, answer=answer, day=day, given=given, **latest
    )
    connection.execute(insert.on_conflict_do_update(index_elements=list(feedback.primary_key), set_=latest))


def is_logged(connection: sa.Connection, answer: int) -> bool:
    return connection.execute(sa.select(sa.exists().where(answers.c.answer == answer))).scalar_one()


def feedback_by_query(connection: sa.Connection, project_id: int) -> dict[int, str | None]:
    """The latest label that each logged query was said to deserve."""
    query = sa.select(answers.c.query_id, feedback.c.label).join_from(
        feedback, answers, feedback.c.answer == answers.c.answer
    )
    return dict(
        connection.execute(query.where(feedback.c.project_id == project_id).order_by(feedback.c.at)).all()
    )


def counts_since(connection: sa.Connection, project_id: int, first: date) -> Sequence[Any]:
    since = daily_counts.c.project_id == project_id, daily_counts.c.day >= first
    return connection.execute(sa.select(daily_counts).where(*since)).all()


def feedback_since(connection: sa.Connection, project_id: int, first: date) -> Sequence[Any]:
    """By day and given label: how much there is, and how much of it agrees."""
    agrees = sa.case((feedback.c.given.is_not_distinct_from(feedback.c.label), 1), else_=0)
    query = sa.select(
        feedback.c.day, feedback.c.given, sa.func.count().label("total"), sa.func.sum(agrees).label("right")
    )
    since = feedback.c.project_id == project_id, feedback.c.day >= first
    return connection.execute(query.where(*since).group_by(feedback.c.day, feedback.c.given)).all()


def expire(connection: sa.Connection) -> None:
    first = datetime.now(UTC).date() - timedelta(days=KEPT_DAYS)
    for table in (daily_counts, feedback):
        connection.execute(table.delete().where(table.c.day < first))
    is_cited = sa.exists().where(feedback.c.answer == answers.c.answer)
    connection.execute(answers.delete().where(old_answers(), ~is_cited))
