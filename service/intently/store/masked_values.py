"""Keyed hashes of what was masked in a text, so that erasing an address finds "I am [email] of Elm Road".

They belong to the text, by its digest, and so follow a query into the examples and the history.
"""

import hmac
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import sqlalchemy as sa

from intently.store import secret
from intently.store.database import chunks, insert_if_absent
from intently.store.tables import digest, metadata, project_column

masked = sa.Table(
    "masked_values",
    metadata,
    project_column(),
    sa.Column("digest", sa.LargeBinary, nullable=False),
    sa.Column("value_hash", sa.LargeBinary, nullable=False),
    sa.PrimaryKeyConstraint("project_id", "digest", "value_hash"),
)


def add(connection: sa.Connection, project_id: int, values: Mapping[bytes, Collection[str]]) -> None:
    """By the digest of the masked text."""
    if not any(values.values()):
        return
    key = secret.key_for(connection, "masked values")
    rows = (
        {"project_id": project_id, "digest": text_digest, "value_hash": _hash(key, value)}
        for text_digest, own in values.items()
        for value in own
    )
    for chunk in chunks(rows, 5000):
        connection.execute(insert_if_absent(connection, masked), chunk)


def texts_with(connection: sa.Connection, project_id: int, values: Iterable[str]) -> set[bytes]:
    """The digests of the texts in which any of these was masked."""
    key = secret.key_for(connection, "masked values")
    query = sa.select(masked.c.digest).where(masked.c.project_id == project_id)
    return set(
        connection.scalars(query.where(masked.c.value_hash.in_([_hash(key, value) for value in values])))
    )


def pass_on(connection: sa.Connection, project_id: int, text: str, edited: str) -> None:
    """An edit that keeps a mask is still that person's text."""
    if "[" in edited and edited != text:
        source = sa.select(masked.c.project_id, sa.literal(digest(edited)), masked.c.value_hash)
        _insert(connection, source.where(masked.c.project_id == project_id, masked.c.digest == digest(text)))


def copy(connection: sa.Connection, source_id: int, project_id: int, texts: Iterable[str]) -> None:
    """Along with these texts, to another project."""
    source = sa.select(sa.literal(project_id), masked.c.digest, masked.c.value_hash)
    for chunk in chunks(digest(text) for text in texts if "[" in text):
        _insert(connection, source.where(masked.c.project_id == source_id, masked.c.digest.in_(chunk)))


def remove(
    connection: sa.Connection, project_id: int, digests: Iterable[bytes], *conditions: sa.ColumnElement[bool]
) -> None:
    statement = masked.delete().where(masked.c.project_id == project_id, *conditions)
    for chunk in chunks(digests):
        connection.execute(statement.where(masked.c.digest.in_(chunk)))


def _insert(connection: sa.Connection, rows: sa.Select[*tuple[Any, ...]]) -> None:
    connection.execute(insert_if_absent(connection, masked).from_select(list(masked.c), rows))


def _hash(key: bytes, value: str) -> bytes:
    return hmac.digest(key, value.encode(), "sha256")[:16]
