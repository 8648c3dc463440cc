"""Projects, classes, examples, encodings, the change log, models and keys."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def project_id(*, nullable: bool = False) -> sa.Column[int]:
    return sa.Column("project_id", Id, sa.ForeignKey("projects.id", ondelete="CASCADE"), nullable=nullable)


def upgrade() -> None:
    projects = op.create_table(
        "projects",
        sa.Column("id", Id, primary_key=True),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("class_count", sa.Integer, nullable=False),
        sa.Column("model_id", sa.Text),
        sa.Column("threshold", sa.Double),
        sa.Column("retriever", sa.Text, nullable=False),
        sa.Column("log_queries", sa.Boolean, nullable=False),
        sa.Column("log_retention_days", sa.Integer, nullable=False),
        sqlite_autoincrement=True,
    )
    op.execute(
        projects.insert().values(
            name="default",
            revision=0,
            class_count=0,
            retriever="faiss",
            log_queries=False,
            log_retention_days=30,
        )
    )
    op.create_table(
        "classes",
        sa.Column("id", Id, primary_key=True),
        project_id(),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("description", sa.Text),
        sa.Column("threshold", sa.Double),
        sa.Column("metadata", sa.Text),
        sa.Column("example_count", sa.Integer, nullable=False),
        sa.UniqueConstraint("project_id", "name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "examples",
        sa.Column("id", Id, primary_key=True),
        project_id(),
        sa.Column("class_id", Id, sa.ForeignKey("classes.id", ondelete="CASCADE")),
        sa.Column("digest", sa.LargeBinary, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.UniqueConstraint("class_id", "digest"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_examples_project_id_digest", "examples", ["project_id", "digest"])
    op.create_table(
        "encodings",
        project_id(),
        sa.Column("digest", sa.LargeBinary, nullable=False),
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.Column("vector", sa.LargeBinary, nullable=False),
        sa.Column("states", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("project_id", "digest", "fingerprint"),
    )
    op.create_table(
        "changes",
        project_id(),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("item_id", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("project_id", "revision", "kind", "item_id"),
    )
    op.create_table(
        "models",
        sa.Column("id", sa.Text, primary_key=True),
        project_id(nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("archive", sa.LargeBinary, nullable=False),
    )
    op.create_index("ix_models_project_id", "models", ["project_id"])
    op.create_table(
        "keys",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("secret_hash", sa.LargeBinary, nullable=False),
        sa.Column("name", sa.Text),
        sa.Column("scope", sa.Text, nullable=False),
        sa.Column("project", sa.Text),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
    )
