from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from intently.errors import NotFound, RevisionMoved
from intently.schemas.common import DEFAULT_PROJECT, Target, Window
from intently.store.database import Database, insert_if_absent
from intently.store.paging import page
from intently.store.tables import deleted_projects, keys, new_token, projects
from intently_models.engine.project import ProjectState


@dataclass(frozen=True, slots=True, kw_only=True)
class Project(ProjectState):
    """A project's row."""

    id: int  # a project that is deleted and made again gets another
    token: int  # random, and new with each revision: key caches on this
    erased_revision: int  # that of the last erasure, or 0
    class_count: int
    model_id: str | None
    log_queries: bool
    log_retention_days: int
    log_sample: float
    log_redact: bool
    history_days: int
    guarantee: dict[str, Any] | None  # the fields of `Guarantee`, and the `model` that it was measured with


_COLUMNS = [projects.c[name] for name in Project.__dataclass_fields__]


def missing(name: str) -> NotFound:
    return NotFound(
        f"There is no project {name!r}. GET /projects lists them, and a first write creates one.",
        code="project_not_found",
        name=name,
    )


def head(database: Database, name: str) -> tuple[int, int] | None:
    """The project's revision and its token: all that a query asks of the database."""
    rows = database.fetch("SELECT revision, token FROM projects WHERE name = ?", (name,))
    return rows[0] if rows else None


def find(connection: sa.Connection, name: str) -> Project | None:
    row = connection.execute(sa.select(*_COLUMNS).where(projects.c.name == name)).first()
    return Project(**row._mapping) if row else None


def get(connection: sa.Connection, name: str) -> Project:
    if project := find(connection, name):
        return project
    raise missing(name)


def search(connection: sa.Connection, only: str | None, window: Window) -> tuple[list[Project], int]:
    query = sa.select(*_COLUMNS).order_by(projects.c.id)
    rows, total = page(connection, query.where(projects.c.name == only) if only else query, window)
    return [Project(**row._mapping) for row in rows], total


def check_revision(target: Target, revision: int) -> None:
    if target.if_revision not in (None, revision):
        raise RevisionMoved(
            f"The project {target.project!r} is at revision {revision}, not {target.if_revision}. "
            "Read it again, and repeat the write if it still makes sense.",
            {"X-Revision": str(revision)},
        )


def advance(connection: sa.Connection, target: Target, *, create: bool) -> Project:
    """Raise the revision. That locks the row, so a project's writes commit in that order."""
    statement = (
        projects.update()
        .where(projects.c.name == target.project)
        .values(revision=projects.c.revision + 1, token=new_token())
        .returning(*_COLUMNS)
    )
    is_new = False
    while (row := connection.execute(statement).first()) is None:
        if not create and target.project != DEFAULT_PROJECT:  # which another may just have made anew
            raise missing(target.project)
        earlier = sa.select(deleted_projects.c.revision).where(deleted_projects.c.name == target.project)
        values = {"name": target.project, "revision": connection.scalar(earlier) or 0}
        is_new = (
            connection.execute(
                insert_if_absent(connection, projects).returning(projects.c.id), values
            ).first()
            is not None
        )
    check_revision(target, 0 if is_new else row.revision - 1)
    return Project(**row._mapping)


def lock(connection: sa.Connection, target: Target) -> Project:
    """Wait for the project's other writers, for a write that changes no answer and so no revision."""
    query = sa.select(*_COLUMNS).where(projects.c.name == target.project).with_for_update(key_share=True)
    while (row := connection.execute(query).first()) is None:
        get(connection, target.project)  # it raises, unless the name was deleted and taken again meanwhile
    check_revision(target, row.revision)
    return Project(**row._mapping)


def keep_by_id(connection: sa.Connection, project_id: int) -> bool:
    """Keep the project from being deleted, without waiting for its writers. False if it is gone."""
    query = sa.select(projects.c.id).where(projects.c.id == project_id)
    return connection.execute(query.with_for_update(read=True, key_share=True)).first() is not None


def lock_if_free(connection: sa.Connection, project_id: int) -> Project | None:
    """For background work, which must not wait for one project. None if it is gone, or being written."""
    query = sa.select(*_COLUMNS).where(projects.c.id == project_id)
    row = connection.execute(query.with_for_update(key_share=True, skip_locked=True)).first()
    return Project(**row._mapping) if row else None


def erasures(connection: sa.Connection) -> dict[str, int]:
    """The revision of each project's last erasure."""
    query = sa.select(projects.c.name, projects.c.erased_revision).where(projects.c.erased_revision > 0)
    return dict(connection.execute(query).all())


def lock_by_id(connection: sa.Connection, project_id: int) -> bool:
    """As `lock`, for work that belongs to this very project and not to its name. False if it is gone."""
    query = sa.select(projects.c.id).where(projects.c.id == project_id).with_for_update(key_share=True)
    return connection.execute(query).first() is not None


def update(connection: sa.Connection, project_id: int, **values: Any) -> None:
    if values:
        connection.execute(projects.update().where(projects.c.id == project_id).values(values))


def count_classes(connection: sa.Connection, project_id: int, added: int) -> None:
    if added:
        update(connection, project_id, class_count=projects.c.class_count + added)


def delete(connection: sa.Connection, project: Project) -> None:
    connection.execute(projects.delete().where(projects.c.id == project.id))
    connection.execute(keys.delete().where(keys.c.project == project.name))
    connection.execute(deleted_projects.delete().where(deleted_projects.c.name == project.name))
    successor = projects if project.name == DEFAULT_PROJECT else deleted_projects
    connection.execute(successor.insert().values(name=project.name, revision=project.revision))
