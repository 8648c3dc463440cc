"""A project as it is or was, and writing rows back under the ids that they had."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa

from intently.store import history, projects
from intently.store.classes import count_examples
from intently.store.database import chunks
from intently.store.edits import ClassRow, Edits, ExampleRow
from intently.store.projects import Project
from intently.store.tables import classes, examples, text_columns
from intently.store.write import Write
from intently_models.engine.project import Contents
from intently_models.text.names import descriptors

_CLASS_ROWS = sa.select(classes.c.id, *classes.c[*ClassRow._fields])
_EXAMPLE_ROWS = sa.select(examples.c.id, *examples.c[*ExampleRow._fields])


@dataclass(frozen=True)
class Snapshot:
    project: Project
    classes: dict[int, ClassRow]  # in the order of the ids, as are the examples
    examples: dict[int, ExampleRow]

    def contents(self) -> Contents:
        stored = {key: row.stored(key) for key, row in self.classes.items()}
        contents = Contents(list(stored.values()))
        for key, (class_id, text) in self.examples.items():
            (contents.out_of_scope if class_id is None else stored[class_id].examples)[key] = text
        return contents


def snapshot(connection: sa.Connection, project: Project, revision: int | None = None) -> Snapshot:
    back = Edits()
    if revision is not None:
        history.check_reach(connection, project, revision)
        back = history.edits_between(connection, project, project.revision, revision)
    settings: dict[str, Any] = {name: value for name, (_, value) in back.settings.items()}
    own = connection.execute(_EXAMPLE_ROWS.where(examples.c.project_id == project.id))
    return Snapshot(
        replace(project, revision=project.revision if revision is None else revision, **settings),
        dict(sorted(back.classes.applied_to(class_rows(connection, project.id)).items())),
        dict(sorted(back.examples.applied_to({key: ExampleRow(*row) for key, *row in own}).items())),
    )


def class_rows(
    connection: sa.Connection, project_id: int, ids: Iterable[int] | None = None
) -> dict[int, ClassRow]:
    query = _CLASS_ROWS.where(classes.c.project_id == project_id)
    queries = [query] if ids is None else [query.where(classes.c.id.in_(chunk)) for chunk in chunks(ids)]
    return {key: ClassRow(*row) for one in queries for key, *row in connection.execute(one)}


def example_rows(connection: sa.Connection, column: str, ids: Iterable[int]) -> dict[int, ExampleRow]:
    """Those whose `id`, or `class_id`, is one of these."""
    queries = (_EXAMPLE_ROWS.where(examples.c[column].in_(chunk)) for chunk in chunks(ids))
    return {key: ExampleRow(*row) for query in queries for key, *row in connection.execute(query)}


def texts_of(edits: Edits, side: int) -> list[str]:
    """Those that have encodings, before the edits (side 0) or after them (side 1)."""
    rows = (row for pair in edits.classes.values() if (row := pair[side]))
    texts = [text for row in rows for text in descriptors(row.name, row.description)]
    return texts + [example.text for pair in edits.examples.values() if (example := pair[side])]


def apply_edits(write: Write, edits: Edits) -> None:
    """Their old values must be what is stored. Rows may swap names and texts, so all give theirs up first."""
    connection, project_id = write.connection, write.project.id
    for chunk in chunks(key for key, (old, _) in edits.examples.items() if old):
        connection.execute(examples.delete().where(examples.c.id.in_(chunk)))
    gone = [key for key, (_, new) in edits.classes.items() if new is None]
    for chunk in chunks(gone):
        connection.execute(classes.delete().where(classes.c.id.in_(chunk)))

    changed = {key: new for key, (old, new) in edits.classes.items() if old and new}
    if changed:
        statement = classes.update().where(classes.c.id == sa.bindparam("key"))
        connection.execute(
            statement, [{"key": key, "name": f" {key}"} for key in changed]
        )  # no name has a space first
        connection.execute(statement, [{"key": key, **row._asdict()} for key, row in changed.items()])
    added = [(key, new) for key, (old, new) in edits.classes.items() if new and not old]
    if added:
        rows = [
            {"id": key, "project_id": project_id, "example_count": 0, **row._asdict()} for key, row in added
        ]
        connection.execute(classes.insert(), rows)
    projects.count_classes(connection, project_id, len(added) - len(gone))

    restored = [(key, new) for key, (_, new) in edits.examples.items() if new]
    for part in chunks(restored, 5000):
        rows = [
            {"id": key, "project_id": project_id, "class_id": row.class_id, **text_columns(row.text)}
            for key, row in part
        ]
        connection.execute(examples.insert(), rows)
    growth = Counter(row.class_id for _, row in restored)
    growth.subtract(old.class_id for old, _ in edits.examples.values() if old)
    count_examples(write, growth)

    for key, class_sides in edits.classes.items():
        write.edits.classes.note(key, *class_sides)
    for key, example_sides in edits.examples.items():
        write.edits.examples.note(key, *example_sides)
    write.released_texts.update(set(texts_of(edits, 0)).difference(texts_of(edits, 1)))
