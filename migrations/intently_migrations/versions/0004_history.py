"""History, a token for each revision, new project settings, and what outlasts a key or a project."""

import secrets

import sqlalchemy as sa
from alembic import context, op

revision = "0004"
down_revision = "0003"

Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def project_id() -> sa.Column[int]:
    return sa.Column("project_id", Id, sa.ForeignKey("projects.id", ondelete="CASCADE"), nullable=False)


def upgrade() -> None:
    # These defaults keep a project as an earlier release ran it. The service gives new projects its own.
    for column in (
        sa.Column("token", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("erased_revision", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("multi_label", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("history_days", sa.Integer, nullable=False, server_default="0"),
        sa.Column("log_sample", sa.Double, nullable=False, server_default="0"),
        sa.Column("log_redact", sa.Boolean, nullable=False, server_default=sa.false()),
    ):
        op.add_column("projects", column)
    connection = op.get_bind()
    for key in connection.scalars(sa.text("SELECT id FROM projects")).all():
        values = {"id": key, "token": secrets.randbits(63)}
        connection.execute(sa.text("UPDATE projects SET token = :token WHERE id = :id"), values)
    if context.config.attributes["is_new_database"]:
        op.execute("UPDATE projects SET history_days = 90, log_redact = true")
