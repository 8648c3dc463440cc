"""Jobs, workers, and what is kept about models: their origin, their exported networks and their past use."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def reference(name: str, kind: sa.types.TypeEngine[int] | sa.Text, target: str) -> sa.schema.SchemaItem:
    return sa.Column(name, kind, sa.ForeignKey(target, ondelete="CASCADE"), nullable=False)


def upgrade() -> None:
    op.create_table(
        "jobs",
        sa.Column("id", Id, primary_key=True),
        reference("project_id", Id, "projects.id"),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("options", sa.JSON),
        sa.Column("base_id", sa.Text),
        sa.Column("replaces_id", sa.Text, nullable=False),
        sa.Column("model_id", sa.Text),
        sa.Column("verdict", sa.JSON),
        sa.Column("progress", sa.Double, nullable=False),
        sa.Column("stage", sa.Text),
        sa.Column("device", sa.Text),
        sa.Column("message", sa.Text),
        sa.Column("error", sa.Text),
        sa.Column("activated", sa.Boolean, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("token", sa.Integer, nullable=False),
        sa.Column("leased_until", sa.Double, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("started_at", sa.DateTime(timezone=True)),
        sa.Column("finished_at", sa.DateTime(timezone=True)),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_jobs_project_id_id", "jobs", ["project_id", "id"])
    live = sa.text("status IN ('queued', 'running')")
    op.create_index(
        "uq_jobs_live", "jobs", ["project_id"], unique=True, sqlite_where=live, postgresql_where=live
    )
    op.create_table(
        "workers",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("alive_until", sa.Double, nullable=False),
    )
    op.create_table(
        "model_records",
        reference("model_id", sa.Text(), "models.id"),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("encoder", sa.Text, nullable=False),
        sa.Column("matcher", sa.Text, nullable=False),
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.Column("base_id", sa.Text),
        sa.Column("job_id", sa.BigInteger),
        sa.Column("metrics", sa.JSON),
        sa.PrimaryKeyConstraint("model_id"),
    )
    op.create_table(
        "exports",
        reference("model_id", sa.Text(), "models.id"),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("archive", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("model_id", "key"),
    )
    op.create_table(
        "previous_models",
        reference("project_id", Id, "projects.id"),
        sa.Column("model_id", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("project_id"),
    )
