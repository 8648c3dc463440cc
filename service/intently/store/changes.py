"""The log of what each revision touched, and the two ways to read a project: whole, or since a revision."""

import sqlalchemy as sa

from intently.store.contents import (
    classes_by_id,
    classes_of,
    examples_by_class,
    out_of_scope_by_id,
    out_of_scope_of,
)
from intently.store.edits import Edits
from intently.store.projects import Project
from intently.store.tables import changes
from intently_models.engine.project import Contents

KEPT_REVISIONS = 100_000
FEW_ADDED = 100
_CLASS, _OUT_OF_SCOPE, _ADDED, _TOKEN = "class", "out_of_scope", "added", "token"


def record(connection: sa.Connection, project: Project, edits: Edits) -> None:
    """Examples that are only added stand by themselves, so that a replica need not read their whole class."""
    touched: dict[str, set[int]] = {
        _TOKEN: {project.token},
        _CLASS: set(edits.classes),
        _OUT_OF_SCOPE: set(),
        _ADDED: set(),
    }
    for example_id, (old, new) in edits.examples.items():
        for row in filter(None, (old, new)):
            if row.class_id is None:
                touched[_OUT_OF_SCOPE].add(example_id)
            elif old is None and row.class_id not in edits.classes and len(edits.examples) <= FEW_ADDED:
                touched[_ADDED].add(example_id)
            else:
                touched[_CLASS].add(row.class_id)
    rows = [
        {"project_id": project.id, "revision": project.revision, "kind": kind, "item_id": item_id}
        for kind, ids in touched.items()
        for item_id in ids
    ]
    connection.execute(changes.insert(), rows)
    if project.revision > KEPT_REVISIONS:
        expired = changes.c.revision <= project.revision - KEPT_REVISIONS
        connection.execute(changes.delete().where(changes.c.project_id == project.id, expired))


def everything(connection: sa.Connection, project: Project) -> Contents:
    return Contents(classes_of(connection, project.id), out_of_scope_of(connection, project.id))


def can_follow(connection: sa.Connection, earlier: Project, project: Project) -> bool:
    """Whether the log leads from one to the other. After a restore, the same numbers name other writes."""
    if (earlier.id, earlier.erased_revision) != (project.id, project.erased_revision):
        return False  # an updated index could keep traces of erased text, such as BM25's terms
    if earlier.token == project.token:
        return True
    key = {"project_id": earlier.id, "revision": earlier.revision, "kind": _TOKEN, "item_id": earlier.token}
    return connection.execute(sa.select(changes.c.revision).filter_by(**key)).first() is not None


def since(connection: sa.Connection, earlier: Project) -> Contents:
    touched: dict[str, set[int]] = {_CLASS: set(), _OUT_OF_SCOPE: set(), _ADDED: set()}
    query = sa.select(changes.c.kind, changes.c.item_id).where(
        changes.c.project_id == earlier.id, changes.c.revision > earlier.revision, changes.c.kind != _TOKEN
    )
    for kind, item_id in connection.execute(query):
        touched[kind].add(item_id)
    classes = classes_by_id(connection, touched[_CLASS])
    out_of_scope = out_of_scope_by_id(connection, touched[_OUT_OF_SCOPE])
    added = examples_by_class(connection, touched[_ADDED])
    return Contents(
        classes,
        out_of_scope,
        removed_classes=touched[_CLASS] - {stored.id for stored in classes},
        removed_out_of_scope=touched[_OUT_OF_SCOPE] - out_of_scope.keys(),
        added_examples={key: own for key, own in added.items() if key not in touched[_CLASS]},
    )
