"""Dropping the hashes of masked values once no query, example or history has their text."""

from collections import defaultdict

import sqlalchemy as sa

from intently.store import history, masked_values
from intently.store.labelled_queries import labelled
from intently.store.masked_values import masked
from intently.store.query_log import queries
from intently.store.tables import digest, examples


def find(connection: sa.Connection) -> dict[int, set[bytes]]:
    """The digests of their texts, by project."""
    unused = defaultdict(set)
    query = sa.select(masked.c.project_id, masked.c.digest).where(_is_not_in(queries), _is_not_in(examples))
    for project_id, text_digest in connection.execute(query):
        unused[project_id].add(text_digest)
    items = history.items
    for project_id, digests in unused.items():
        digests.difference_update(
            connection.scalars(sa.select(labelled.c.digest).filter_by(project_id=project_id))
        )
        past = sa.select(items.c.old).filter_by(project_id=project_id, kind=history.EXAMPLE)
        digests.difference_update(map(digest, connection.scalars(past.where(items.c.old.contains("[")))))
    return {project_id: digests for project_id, digests in unused.items() if digests}


def remove(connection: sa.Connection, project_id: int, digests: set[bytes]) -> None:
    """But for those whose text has come again since they were found."""
    masked_values.remove(connection, project_id, digests, _is_not_in(queries), _is_not_in(examples))


def _is_not_in(table: sa.Table) -> sa.ColumnElement[bool]:
    return ~sa.exists().where(table.c.project_id == masked.c.project_id, table.c.digest == masked.c.digest)
