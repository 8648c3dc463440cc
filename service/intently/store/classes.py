from collections.abc import Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from intently.errors import Conflict
from intently.schemas.classes import ClassSummary, NewClass
from intently.schemas.common import Page, Window
from intently.store import projects
from intently.store.database import chunks
from intently.store.edits import ClassRow, ExampleRow
from intently.store.paging import has_words, page
from intently.store.tables import classes
from intently.store.write import Write
from intently_models.engine.project import StoredClass


def name_taken(name: str) -> Conflict:
    return Conflict(
        f"The class {name!r} exists. Choose another name, replace it with PUT /classes/NAME, "
        "or add to it with POST /examples.",
        code="class_exists",
        name=name,
    )


def find_id(connection: sa.Connection, project_id: int, name: str) -> int | None:
    query = sa.select(classes.c.id).where(classes.c.project_id == project_id, classes.c.name == name)
    return connection.execute(query).scalar()


def search(connection: sa.Connection, project_id: int, words: str, window: Window) -> Page[ClassSummary]:
    query = sa.select(*classes.c[*ClassSummary.model_fields]).where(classes.c.project_id == project_id)
    if words:
        query = query.where(has_words(words, classes.c.name, classes.c.description)).order_by(
            classes.c.name != words
        )
    rows, total = page(connection, query.order_by(classes.c.id), window)
    return Page(items=[ClassSummary.model_validate(row) for row in rows], total=total)


def add(write: Write, drafts: Sequence[NewClass | StoredClass]) -> dict[str, int]:
    """Insert the classes without their examples, and return their ids by name."""
    ids: dict[str, int] = {}
    for chunk in chunks(drafts):
        rows = list(map(ClassRow.of, chunk))
        values = [row._asdict() | {"project_id": write.project.id, "example_count": 0} for row in rows]
        inserted = write.connection.execute(classes.insert().returning(classes.c.name, classes.c.id), values)
        ids.update({row.name: row.id for row in inserted})
        for row in rows:
            write.edits.classes.note(ids[row.name], None, row)
    projects.count_classes(write.connection, write.project.id, len(ids))
    return ids


def update(write: Write, stored: StoredClass, values: Mapping[str, Any]) -> None:
    if not values:
        return
    name = values.get("name", stored.name)
    if name != stored.name and find_id(write.connection, write.project.id, name) is not None:
        raise name_taken(name)
    old = ClassRow.of(stored)
    new = old.changed(values)
    write.connection.execute(classes.update().where(classes.c.id == stored.id), new._asdict())
    write.edits.classes.note(stored.id, old, new)
    if (name, values.get("description", stored.description)) != (stored.name, stored.description):
        write.released_texts.update(stored.descriptors())


def remove(write: Write, removed_rows: Sequence[StoredClass]) -> None:
    for chunk in chunks(stored.id for stored in removed_rows):
        write.connection.execute(classes.delete().where(classes.c.id.in_(chunk)))
    for stored in removed_rows:
        write.edits.classes.note(stored.id, ClassRow.of(stored), None)
        for example_id, text in stored.examples.items():
            write.edits.examples.note(example_id, ExampleRow(stored.id, text), None)
    projects.count_classes(write.connection, write.project.id, -len(removed_rows))
    write.released_texts.update(text for stored in removed_rows for text in stored.texts())


def count_examples(write: Write, added: Mapping[int | None, int]) -> None:
    rows = [{"class_id": key, "added": count} for key, count in added.items() if key is not None]
    if rows:
        statement = classes.update().where(classes.c.id == sa.bindparam("class_id"))
        count = classes.c.example_count + sa.bindparam("added")
        write.connection.execute(statement.values(example_count=count), rows)
