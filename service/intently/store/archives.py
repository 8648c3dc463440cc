"""Models and their exports, in parts. PostgreSQL cannot give back, or dump, one value of over 537 MB."""

import sqlalchemy as sa

from intently.settings import MEGABYTE
from intently.store.tables import metadata, models

PART_BYTES = 32 * MEGABYTE
MODEL_FOLDER = ""  # the key of the model itself. Each export has its own

parts = sa.Table(
    "archive_parts",
    metadata,
    sa.Column("model_id", sa.Text, sa.ForeignKey("models.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("content", sa.LargeBinary, nullable=False),
)


def lock_model(connection: sa.Connection, model_id: str) -> bool:
    """Until the commit, nobody else prunes the model or adds an export to it. False if it is gone."""
    query = sa.select(models.c.id).where(models.c.id == model_id).with_for_update(key_share=True)
    return connection.execute(query).first() is not None


def add(connection: sa.Connection, model_id: str, key: str, archive: bytes) -> None:
    for number, start in enumerate(range(0, len(archive), PART_BYTES)):
        content = archive[start : start + PART_BYTES]
        connection.execute(parts.insert().values(model_id=model_id, key=key, number=number, content=content))


def read(connection: sa.Connection, model_id: str, key: str) -> bytes:
    """Empty if there is none."""
    query = sa.select(parts.c.content).filter_by(model_id=model_id, key=key).order_by(parts.c.number)
    return b"".join(connection.scalars(query.execution_options(yield_per=1)))


def copy(connection: sa.Connection, model_id: str, copy_id: str) -> None:
    """With all its exports."""
    source = sa.select(sa.literal(copy_id), *parts.c["key", "number", "content"]).where(
        parts.c.model_id == model_id
    )
    connection.execute(parts.insert().from_select(list(parts.c), source))
