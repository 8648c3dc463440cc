"""Archives in parts, a secret, examples by their wording, labelled queries, and hashes of masked values."""

import secrets

import sqlalchemy as sa
from alembic import op

from intently.store.tables import digest
from intently.text import wording

revision = "0007"
down_revision = "0006"

Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
PART_BYTES = 32 * 1024 * 1024


def project_id() -> sa.Column[int]:
    return sa.Column("project_id", Id, sa.ForeignKey("projects.id", ondelete="CASCADE"), nullable=False)


def upgrade() -> None:
    split_archives()
    index_wordings()
    secret = op.create_table("secret", sa.Column("value", sa.LargeBinary, primary_key=True))
    op.bulk_insert(secret, [{"value": secrets.token_bytes(32)}])
    op.create_table(
        "labelled_queries",
        sa.Column("id", Id, primary_key=True),
        project_id(),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("moved_at", sa.JSON, nullable=False),
        sa.Column("digest", sa.LargeBinary, nullable=False),
        sa.Column("text", sa.Text),
        sa.Column("last_seen", sa.DateTime(timezone=True)),
        sa.Column("details", sa.JSON),
        sa.ForeignKeyConstraint(
            ["project_id", "revision"],
            ["history.project_id", "history.revision"],
            ondelete="CASCADE",
            deferrable=True,
            initially="DEFERRED",
        ),
        sa.Index(None, "project_id", "revision"),
    )
    op.create_table(
        "masked_values",
        project_id(),
        sa.Column("digest", sa.LargeBinary, nullable=False),
        sa.Column("value_hash", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("project_id", "digest", "value_hash"),
    )


def split_archives() -> None:
    """Inside the database, since PostgreSQL cannot send the largest ones."""
    op.create_table(
        "archive_parts",
        sa.Column("model_id", sa.Text, sa.ForeignKey("models.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    connection = op.get_bind()
    for table, owner in (("models", "id, ''"), ("exports", "model_id, key")):
        longest = connection.scalar(sa.text(f"SELECT max(length(archive)) FROM {table}")) or 0
        for number, start in enumerate(range(0, longest, PART_BYTES)):
            op.execute(
                f"INSERT INTO archive_parts SELECT {owner}, {number}, "
                f"substr(archive, {start + 1}, {PART_BYTES}) FROM {table} WHERE length(archive) > {start}"
            )
        op.execute(f"UPDATE {table} SET archive = ''")  # PostgreSQL keeps a dropped column's values
        op.execute(f"ALTER TABLE {table} DROP COLUMN archive")


def index_wordings() -> None:
    op.add_column("examples", sa.Column("wording_digest", sa.LargeBinary))
    connection, last = op.get_bind(), 0
    following = sa.text("SELECT id, text FROM examples WHERE id > :last ORDER BY id LIMIT 5000")
    while rows := connection.execute(following, {"last": last}).all():
        values = [{"id": key, "digest": digest(wording(text))} for key, text in rows]
        connection.execute(sa.text("UPDATE examples SET wording_digest = :digest WHERE id = :id"), values)
        last = rows[-1].id
    op.create_index("ix_examples_project_id_wording_digest", "examples", ["project_id", "wording_digest"])
