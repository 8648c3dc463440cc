"""The conflicts that someone has said are none."""

import sqlalchemy as sa

from intently.store.database import insert_if_absent
from intently.store.tables import metadata, project_column

dismissed = sa.Table(
    "dismissed_conflicts",
    metadata,
    project_column(),
    sa.Column("id", sa.Text, nullable=False),
    sa.PrimaryKeyConstraint("project_id", "id"),
)


def every(connection: sa.Connection, project_id: int) -> set[str]:
    return set(connection.scalars(sa.select(dismissed.c.id).where(dismissed.c.project_id == project_id)))


def add(connection: sa.Connection, project_id: int, conflict_id: str) -> None:
    connection.execute(insert_if_absent(connection, dismissed), {"project_id": project_id, "id": conflict_id})


def remove(connection: sa.Connection, project_id: int, conflict_id: str) -> None:
    connection.execute(dismissed.delete().filter_by(project_id=project_id, id=conflict_id))
