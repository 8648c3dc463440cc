"""Stored models' exported networks, by the key that names their folder in a machine's cache."""

import sqlalchemy as sa

from intently.store.database import insert_if_absent
from intently.store.tables import metadata, models

exports = sa.Table(
    "exports",
    metadata,
    sa.Column("model_id", sa.Text, sa.ForeignKey("models.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("archive", sa.LargeBinary, nullable=False),
)


def is_wanted(connection: sa.Connection, model_id: str, key: str) -> bool:
    """Whether the model is stored, and this export of it is not."""
    there = sa.exists().where(exports.c.model_id == model_id, exports.c.key == key)
    return connection.execute(sa.select(sa.exists().where(models.c.id == model_id, ~there))).scalar_one()


def add(connection: sa.Connection, model_id: str, key: str, archive: bytes) -> None:
    """Nothing happens if the model has been pruned."""
    locked = sa.select(models.c.id).where(models.c.id == model_id).with_for_update(read=True, key_share=True)
    if connection.execute(locked).first():
        values = {"model_id": model_id, "key": key, "archive": archive}
        connection.execute(insert_if_absent(connection, exports), values)


def archive(connection: sa.Connection, key: str) -> bytes | None:
    found: bytes | None = connection.scalar(sa.select(exports.c.archive).where(exports.c.key == key).limit(1))
    return found


def keys(connection: sa.Connection) -> set[str]:
    return set(connection.scalars(sa.select(exports.c.key)))
