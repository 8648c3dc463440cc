"""The log of what each revision touched, and the two ways to read a project: whole, or since a revision."""

from collections.abc import Collection

import sqlalchemy as sa

from intently.store.contents import classes_by_id, classes_of, out_of_scope_by_id, out_of_scope_of
from intently.store.projects import Project
from intently.store.tables import changes
from intently_models.engine.project import Contents

KEPT_REVISIONS = 100_000
_CLASS, _OUT_OF_SCOPE = "class", "out_of_scope"


def record(
    connection: sa.Connection, project: Project, class_ids: Collection[int], out_of_scope_ids: Collection[int]
) -> None:
    rows = [
        {"project_id": project.id, "revision": project.revision, "kind": kind, "item_id": item_id}
        for kind, ids in ((_CLASS, class_ids), (_OUT_OF_SCOPE, out_of_scope_ids))
        for item_id in ids
    ]
    if rows:
        connection.execute(changes.insert(), rows)
    if project.revision > KEPT_REVISIONS:
        expired = changes.c.revision <= project.revision - KEPT_REVISIONS
        connection.execute(changes.delete().where(changes.c.project_id == project.id, expired))


def everything(connection: sa.Connection, project: Project) -> Contents:
    return Contents(classes_of(connection, project.id), out_of_scope_of(connection, project.id))


def can_follow(earlier: Project, project: Project) -> bool:
    """Whether the log leads from one to the other. A restored backup can put a revision back."""
    return earlier.id == project.id and 0 <= project.revision - earlier.revision <= KEPT_REVISIONS


def since(connection: sa.Connection, earlier: Project) -> Contents:
    touched: dict[str, set[int]] = {_CLASS: set(), _OUT_OF_SCOPE: set()}
    query = sa.select(changes.c.kind, changes.c.item_id).where(
        changes.c.project_id == earlier.id, changes.c.revision > earlier.revision
    )
    for kind, item_id in connection.execute(query):
        touched[kind].add(item_id)
    classes = classes_by_id(connection, touched[_CLASS])
    out_of_scope = out_of_scope_by_id(connection, touched[_OUT_OF_SCOPE])
    return Contents(
        classes,
        out_of_scope,
        removed_classes=touched[_CLASS] - {stored.id for stored in classes},
        removed_out_of_scope=touched[_OUT_OF_SCOPE] - out_of_scope.keys(),
    )
