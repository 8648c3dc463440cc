"""The core tables. Any module of this package may define more on `metadata`, with a migration."""

import hashlib
import secrets
from datetime import UTC, datetime

import sqlalchemy as sa

from intently.text import wording

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

# SQLite numbers only a key whose type is spelled INTEGER, which has 64 bits there.
Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


class Timestamp(sa.TypeDecorator[datetime]):
    """A time in UTC. SQLite would hand it back without its zone."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        if value is None:
            return None
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


def digest(text: str) -> bytes:
    """Stands for a text in an index, where PostgreSQL allows only 2.7 kB."""
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


def text_columns(text: str) -> dict[str, str | bytes]:
    """Of an example."""
    return {"text": text, "digest": digest(text), "wording_digest": digest(wording(text))}


def new_token() -> int:
    """Identifies a revision. Its number cannot: a restored database hands numbers and ids out again."""
    return secrets.randbits(63)


def project_column(*, nullable: bool = False) -> sa.Column[int]:
    """For a row that goes when its project does. Begin an index with it, or that deletion scans."""
    return sa.Column("project_id", Id, sa.ForeignKey("projects.id", ondelete="CASCADE"), nullable=nullable)


def created_column() -> sa.Column[datetime]:
    return sa.Column("created_at", Timestamp, nullable=False, default=lambda: datetime.now(UTC))


projects = sa.Table(
    "projects",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("name", sa.Text, nullable=False, unique=True),
    sa.Column("revision", sa.BigInteger, nullable=False, default=0),
    sa.Column("class_count", sa.Integer, nullable=False, default=0),
    sa.Column("model_id", sa.Text),  # null follows the server's default
    sa.Column("threshold", sa.Double),
    sa.Column("retriever", sa.Text, nullable=False, default="faiss"),
    sa.Column("log_queries", sa.Boolean, nullable=False, default=False),
    sa.Column("log_retention_days", sa.Integer, nullable=False, default=30),
    sa.Column("token", sa.BigInteger, nullable=False, default=new_token),
    sa.Column("erased_revision", sa.BigInteger, nullable=False, default=0),
    sa.Column("multi_label", sa.Boolean, nullable=False, default=False),
    sa.Column("history_days", sa.Integer, nullable=False, default=90),
    sa.Column("log_sample", sa.Double, nullable=False, default=0.0),
    sa.Column("log_redact", sa.Boolean, nullable=False, default=True),
    sa.Column("confidence_slope", sa.Double, nullable=False, default=1.0),
    sa.Column("confidence_intercept", sa.Double, nullable=False, default=0.0),
    sa.Column("out_of_scope_share", sa.Double),
    sa.Column("guarantee", sa.JSON(none_as_null=True)),
    sqlite_autoincrement=True,
)

classes = sa.Table(
    "classes",
    metadata,
    sa.Column("id", Id, primary_key=True),
    project_column(),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("description", sa.Text),
    sa.Column("threshold", sa.Double),
    sa.Column("metadata", sa.Text),  # JSON, as text: SQLite's JSON type would turn 1.0 into 1
    sa.Column("group", sa.Text),
    sa.Column("patterns", sa.Text),  # a JSON list
    sa.Column("example_count", sa.Integer, nullable=False),
    sa.UniqueConstraint("project_id", "name"),
    sqlite_autoincrement=True,
)

examples = sa.Table(
    "examples",
    metadata,
    sa.Column("id", Id, primary_key=True),
    project_column(),
    sa.Column("class_id", Id, sa.ForeignKey("classes.id", ondelete="CASCADE")),  # null is out of scope
    sa.Column("digest", sa.LargeBinary, nullable=False),
    sa.Column("text", sa.Text, nullable=False),
    sa.Column("wording_digest", sa.LargeBinary),
    sa.UniqueConstraint("class_id", "digest"),
    sa.Index(None, "project_id", "wording_digest"),
    sa.Index(None, "project_id", "digest"),
    sqlite_autoincrement=True,
)

# Keyed by content, so a row can be missing or unused, but never wrong.
encodings = sa.Table(
    "encodings",
    metadata,
    project_column(),
    sa.Column("digest", sa.LargeBinary, nullable=False),
    sa.Column("fingerprint", sa.Text, nullable=False),
    sa.Column("vector", sa.LargeBinary, nullable=False),
    sa.Column("states", sa.LargeBinary, nullable=False),
    sa.PrimaryKeyConstraint("project_id", "digest", "fingerprint"),
)

# What each revision touched, so that a replica reads only that, and the revision's token.
changes = sa.Table(
    "changes",
    metadata,
    project_column(),
    sa.Column("revision", sa.BigInteger, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("item_id", sa.BigInteger, nullable=False),
    sa.PrimaryKeyConstraint("project_id", "revision", "kind", "item_id"),
)

models = sa.Table(
    "models",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    project_column(nullable=True),  # null is for every project
    created_column(),
    sa.Index(None, "project_id"),
)

keys = sa.Table(
    "keys",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("secret_hash", sa.LargeBinary, nullable=False),
    sa.Column("name", sa.Text),
    sa.Column("scope", sa.Text, nullable=False),
    sa.Column("project", sa.Text),  # by name: a key can be made before its project
    created_column(),
)

# A project that is made again goes on from its namesake's revision, so that no old `if_revision` fits it.
deleted_projects = sa.Table(
    "deleted_projects",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("revision", sa.BigInteger, nullable=False),
)

# It has a row once there has been a key. Revoking the last one then opens nothing.
key_lock = sa.Table("key_lock", metadata, sa.Column("id", sa.Integer, primary_key=True, autoincrement=False))
