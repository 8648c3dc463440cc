"""Model folders, packed, so that every replica and worker can load what any of them was given."""

import sqlalchemy as sa

from intently.errors import NotFound
from intently.store import projects
from intently.store.database import insert_if_absent
from intently.store.tables import models
from intently.store.write import Write


def missing(model_id: str) -> NotFound:
    return NotFound(f"This project has no model {model_id!r}. GET /admin/models lists them.")


def add(connection: sa.Connection, model_id: str, archive: bytes, project_id: int | None) -> None:
    values = {"id": model_id, "archive": archive, "project_id": project_id}
    connection.execute(insert_if_absent(connection, models), values)


def is_available(connection: sa.Connection, model_id: str, project_id: int | None) -> bool:
    """Whether the model is stored for that project, or for all."""
    visible = sa.or_(models.c.project_id.is_(None), models.c.project_id == project_id)
    return connection.execute(sa.select(sa.exists().where(models.c.id == model_id, visible))).scalar_one()


def archive(connection: sa.Connection, model_id: str) -> bytes:
    found: bytes | None = connection.scalar(sa.select(models.c.archive).where(models.c.id == model_id))
    if found is None:
        raise missing(model_id)
    return found


def activate(write: Write, model_id: str | None) -> None:
    """Switch the project when the write commits. With no id, it follows the server's default again."""
    if model_id is not None and not is_available(write.connection, model_id, write.project.id):
        raise missing(model_id)
    projects.update(write.connection, write.project.id, model_id=model_id)
