"""Uploaded queries, feedback, daily counts, and dismissed conflicts."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def project_id() -> sa.Column[int]:
    return sa.Column("project_id", Id, sa.ForeignKey("projects.id", ondelete="CASCADE"), nullable=False)


def upgrade() -> None:
    op.add_column(
        "logged_queries", sa.Column("uploaded", sa.Boolean, nullable=False, server_default=sa.false())
    )
    op.add_column("logged_queries", sa.Column("first_seen", sa.DateTime(timezone=True)))
    op.execute("UPDATE logged_queries SET first_seen = last_seen")
    op.create_table(
        "logged_answers",
        sa.Column("query_id", Id, sa.ForeignKey("logged_queries.id", ondelete="CASCADE"), nullable=False),
        sa.Column("answer", sa.BigInteger, nullable=False),
        sa.Column("day", sa.Date, nullable=False),
        sa.PrimaryKeyConstraint("query_id", "answer"),
        sa.Index(None, "answer"),
        sa.Index(None, "day"),
    )
    op.create_table(
        "feedback",
        project_id(),
        sa.Column("answer", sa.BigInteger, nullable=False),
        sa.Column("day", sa.Date, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("given", sa.Text),
        sa.Column("label", sa.Text),
        sa.PrimaryKeyConstraint("project_id", "answer"),
        sa.Index(None, "project_id", "day"),
    )
    op.create_table(
        "daily_counts",
        project_id(),
        sa.Column("day", sa.Date, nullable=False),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("queries", sa.BigInteger, nullable=False),
        sa.Column("confidence", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("project_id", "day", "label", "reason"),
    )
    op.create_table(
        "dismissed_conflicts",
        project_id(),
        sa.Column("id", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("project_id", "id"),
    )
