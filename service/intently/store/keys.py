import hashlib
import secrets
from dataclasses import dataclass, field
from datetime import datetime

import sqlalchemy as sa

from intently.errors import Conflict, NotFound
from intently.store.database import insert_if_absent
from intently.store.tables import key_lock, keys

REFRESH_SECONDS = 0.25  # how often a server reads the keys again
_PREFIX = "intently"


@dataclass(frozen=True)
class Key:
    id: str
    secret_hash: bytes = field(repr=False)
    name: str | None
    scope: str
    project: str | None
    created_at: datetime


def hash_secret(secret: str) -> bytes:
    # A key is 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="surrogateescape")).digest()


def id_in(secret: str) -> str:
    return secret.removeprefix(f"{_PREFIX}_").partition("_")[0]


def create(connection: sa.Connection, scope: str, project: str | None, name: str | None) -> str:
    """Returns the key itself, which is not stored."""
    key_id = secrets.token_hex(6)
    secret = f"{_PREFIX}_{key_id}_{secrets.token_hex(32)}"
    values = {
        "id": key_id,
        "secret_hash": hash_secret(secret),
        "scope": scope,
        "project": project,
        "name": name,
    }
    connection.execute(keys.insert(), values)
    connection.execute(insert_if_absent(connection, key_lock), {"id": 1})
    return secret


def every(connection: sa.Connection) -> list[Key]:
    query = sa.select(*keys.c[*Key.__dataclass_fields__]).order_by(keys.c.created_at)
    return [Key(*row) for row in connection.execute(query)]


def revoke(connection: sa.Connection, key_id: str) -> None:
    if not connection.execute(keys.delete().where(keys.c.id == key_id)).rowcount:
        raise NotFound("There is no key with that id. `intently keys list` shows them.")


def is_locked(connection: sa.Connection) -> bool:
    return connection.execute(sa.select(key_lock)).first() is not None


def unlock(connection: sa.Connection) -> None:
    if count := len(every(connection)):
        raise Conflict(f"There are still keys ({count}). Revoke them first: `intently keys list` shows them.")
    connection.execute(key_lock.delete())
