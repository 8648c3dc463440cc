"""A random secret that the database was given with its schema, and that every replica therefore shares."""

import hmac

import sqlalchemy as sa

from intently.store.tables import metadata

secret = sa.Table("secret", metadata, sa.Column("value", sa.LargeBinary, primary_key=True))


def key_for(connection: sa.Connection, purpose: str) -> bytes:
    """Each purpose has a key of its own, so that what is signed for one is worth nothing for another."""
    return hmac.digest(connection.execute(sa.select(secret.c.value)).scalar_one(), purpose.encode(), "sha256")
