"""Reading a large project's rows in the table's order, which is quicker than an index's random one."""

from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa

SCANNED_FROM = 20_000  # rows
_BATCH = 2000
_SPEED_UP = 3  # of a row that is scanned, over one that is looked up


def is_worth_it(connection: sa.Connection, table: sa.Table, wanted: int) -> bool:
    """Not if most of the table is other projects'."""
    if wanted < SCANNED_FROM:
        return False
    return (
        connection.execute(sa.select(sa.func.count()).select_from(table)).scalar_one() <= _SPEED_UP * wanted
    )


def rows_of(
    connection: sa.Connection, table: sa.Table, project_id: int, query: sa.Select[Any]
) -> Iterator[Sequence[Any]]:
    """Batches of the query's rows. The sum keeps the planner from the project's index."""
    in_project = query.where(table.c.project_id + 0 == project_id)
    return connection.execute(in_project.execution_options(yield_per=_BATCH)).partitions()
