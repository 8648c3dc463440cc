"""Encodings by project, text and model fingerprint. They are a cache: whoever misses one encodes again."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, Literal

import sqlalchemy as sa

from intently.store import scans
from intently.store.database import Database, chunks, insert_if_absent
from intently.store.tables import digest, encodings, examples

Row = tuple[str, bytes, bytes]  # a text, its vector and its token states


def find(
    database: Database,
    project_id: int,
    fingerprint: str,
    texts: Iterable[str],
    columns: Literal["1", "vector, states"],
) -> dict[str, Any]:
    """The columns of each text that has an encoding."""
    found = {}
    for chunk in chunks(texts):
        by_digest = {digest(text): text for text in chunk}
        rows = _select(database, project_id, fingerprint, by_digest, columns)
        found.update({by_digest[row[0]]: row[1:] for row in rows})
    return found


def vectors(
    database: Database, project_id: int, fingerprint: str, digests: Collection[bytes]
) -> Iterator[Sequence[Any]]:
    """Batches of digests with their vectors. For many, all that the project has: a scan is quicker."""
    if len(digests) >= scans.SCANNED_FROM:  # a write's few texts are not worth a transaction
        with database.read() as connection:
            if scans.is_worth_it(connection, encodings, len(digests)):
                query = sa.select(encodings.c.digest, encodings.c.vector).filter_by(fingerprint=fingerprint)
                yield from scans.rows_of(connection, encodings, project_id, query)
                return
    for chunk in chunks(digests):
        yield _select(database, project_id, fingerprint, chunk, "vector")


def _select(
    database: Database, project_id: int, fingerprint: str, digests: Collection[bytes], columns: str
) -> list[Any]:
    return database.fetch(
        f"SELECT digest, {columns} FROM encodings WHERE project_id = ? AND fingerprint = ? "
        f"AND digest IN ({','.join('?' * len(digests))})",
        (project_id, fingerprint, *digests),
    )


def add(connection: sa.Connection, project_id: int, fingerprint: str, rows: Iterable[Row]) -> None:
    """The caller holds the project's lock: it is in a write, or has called `projects.lock_by_id`."""
    key = {"project_id": project_id, "fingerprint": fingerprint}
    for chunk in chunks(rows):
        values = [
            {**key, "digest": digest(text), "vector": vector, "states": states}
            for text, vector, states in chunk
        ]
        connection.execute(insert_if_absent(connection, encodings), values)


def release(connection: sa.Connection, project_id: int, texts: Iterable[str]) -> None:
    """Delete these texts' encodings under every model, unless an example still has the text."""
    in_use = sa.exists().where(examples.c.project_id == project_id, examples.c.digest == encodings.c.digest)
    unused = encodings.delete().where(encodings.c.project_id == project_id, ~in_use)
    for chunk in chunks(map(digest, texts)):
        connection.execute(unused.where(encodings.c.digest.in_(chunk)))


def prune(
    connection: sa.Connection, project_id: int, fingerprints: Collection[str], texts: Iterable[str]
) -> None:
    """Keep only the encodings of these texts under these models."""
    in_project = encodings.c.project_id == project_id
    connection.execute(encodings.delete().where(in_project, encodings.c.fingerprint.not_in(fingerprints)))
    stored = set(connection.execute(sa.select(encodings.c.digest).where(in_project)).scalars())
    for chunk in chunks(stored - set(map(digest, texts))):
        connection.execute(encodings.delete().where(in_project, encodings.c.digest.in_(chunk)))
