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
    op.execute("INSERT INTO changes SELECT id, revision, 'token', token FROM projects")
    if context.config.attributes["is_new_database"]:
        op.execute("UPDATE projects SET history_days = 90, log_redact = true")

    op.create_table(
        "history",
        project_id(),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("author", sa.Text),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("scope", sa.Text, nullable=False),
        sa.Column("summary", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("project_id", "revision"),
        sa.Index(None, "project_id", "at"),
    )
    op.create_table(
        "history_items",
        project_id(),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("item_id", sa.BigInteger, nullable=False),
        sa.Column("old_class_id", sa.BigInteger),
        sa.Column("new_class_id", sa.BigInteger),
        sa.Column("old", sa.Text),
        sa.Column("new", sa.Text),
        sa.PrimaryKeyConstraint("project_id", "revision", "kind", "item_id"),
    )
    op.create_table(
        "deleted_projects",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("revision", sa.BigInteger, nullable=False),
    )
    op.create_table("key_lock", sa.Column("id", sa.Integer, primary_key=True, autoincrement=False))
    op.execute("INSERT INTO key_lock SELECT 1 WHERE EXISTS (SELECT 1 FROM keys)")
