"""Stored models' exported networks, by the key that names their folder in a machine's cache."""

import sqlalchemy as sa

from intently.store import archives
from intently.store.tables import metadata, models

exports = sa.Table(
    "exports",
    metadata,
    sa.Column("model_id", sa.Text, sa.ForeignKey("models.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("key", sa.Text, primary_key=True),
)


def is_wanted(connection: sa.Connection, model_id: str, key: str) -> bool:
    """Whether the model is stored, and this export of it is not."""
    there = sa.exists().where(exports.c.model_id == model_id, exports.c.key == key)
    return connection.execute(sa.select(sa.exists().where(models.c.id == model_id, ~there))).scalar_one()


def add(connection: sa.Connection, model_id: str, key: str, archive: bytes) -> None:
    """Nothing happens if the model has been pruned."""
    if archives.lock_model(connection, model_id) and is_wanted(connection, model_id, key):
        connection.execute(exports.insert().values(model_id=model_id, key=key))
        archives.add(connection, model_id, key, archive)


def archive(connection: sa.Connection, key: str) -> bytes | None:
    model_id = connection.scalar(sa.select(exports.c.model_id).where(exports.c.key == key).limit(1))
    return archives.read(connection, model_id, key) if model_id else None


def keys(connection: sa.Connection) -> set[str]:
    return set(connection.scalars(sa.select(exports.c.key)))
