"""Reading classes with their examples, and out-of-scope examples, always in the order of their ids."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from intently.errors import NotFound
from intently.store import scans
from intently.store.database import chunks
from intently.store.edits import ClassRow
from intently.store.tables import classes, digest, examples
from intently_models.engine.project import StoredClass

_CLASSES = sa.select(*classes.c["id", *ClassRow._fields])
_TEXTS = sa.select(*examples.c["id", "text", "class_id"])
_EXAMPLES = _TEXTS.where(examples.c.class_id.in_(sa.bindparam("ids", expanding=True))).order_by(examples.c.id)

_HELD = sa.select(examples.c.id, examples.c.text).where(
    examples.c.class_id == sa.bindparam("class_id"),
    examples.c.digest.in_(sa.bindparam("digests", expanding=True)),
)


def classes_of(connection: sa.Connection, project_id: int) -> list[StoredClass]:
    found = _without_examples(connection, [_CLASSES.where(classes.c.project_id == project_id)])
    if not scans.is_worth_it(connection, classes, len(found)):
        return _filled(found, _examples_of(connection, found))
    return _filled(found, scans.rows_of(connection, examples, project_id, _TEXTS.order_by(examples.c.id)))


def classes_by_id(connection: sa.Connection, ids: Iterable[int]) -> list[StoredClass]:
    return _load(connection, (_CLASSES.where(classes.c.id.in_(chunk)) for chunk in chunks(ids)))


def classes_by_name(connection: sa.Connection, project_id: int, names: Iterable[str]) -> list[StoredClass]:
    in_project = _CLASSES.where(classes.c.project_id == project_id)
    return _load(connection, (in_project.where(classes.c.name.in_(chunk)) for chunk in chunks(names)))


def classes_holding(
    connection: sa.Connection, project_id: int, texts: Mapping[str, Iterable[str]]
) -> list[tuple[StoredClass, int]]:
    """The classes of these names, each with those of the given texts that it holds, and its true size."""
    found = []
    query = _CLASSES.add_columns(classes.c.example_count).where(classes.c.project_id == project_id)
    for chunk in chunks(texts):
        for key, *row, size in connection.execute(query.where(classes.c.name.in_(chunk))).all():
            stored = ClassRow(*row).stored(key)
            for digests in chunks(map(digest, texts[stored.name])):
                rows = connection.execute(_HELD, {"class_id": stored.id, "digests": digests})
                stored.examples.update(rows.all())
            found.append((stored, size))
    return found


def examples_by_class(connection: sa.Connection, ids: Iterable[int]) -> dict[int, dict[int, str]]:
    found: dict[int, dict[int, str]] = {}
    for chunk in chunks(ids):
        for row in connection.execute(_TEXTS.where(examples.c.id.in_(chunk))):
            if row.class_id is not None:
                found.setdefault(row.class_id, {})[row.id] = row.text
    return found


def patterns_of(connection: sa.Connection, project_id: int) -> dict[str, list[str]]:
    """By the class's name."""
    held = classes.c.project_id == project_id, classes.c.patterns.is_not(None)
    rows = connection.execute(sa.select(classes.c.name, classes.c.patterns).where(*held))
    return {name: json.loads(patterns) for name, patterns in rows}


def missing_class(name: str) -> NotFound:
    return NotFound(
        f"This project has no class {name!r}. GET /classes lists them; POST /classes adds one.",
        code="class_not_found",
        name=name,
    )


def class_named(connection: sa.Connection, project_id: int, name: str) -> StoredClass:
    if found := classes_by_name(connection, project_id, [name]):
        return found[0]
    raise missing_class(name)


def out_of_scope_of(connection: sa.Connection, project_id: int) -> dict[int, str]:
    query = _TEXTS.where(examples.c.project_id == project_id, examples.c.class_id.is_(None))
    return _out_of_scope(connection, [query])


def out_of_scope_by_id(connection: sa.Connection, ids: Iterable[int]) -> dict[int, str]:
    return _out_of_scope(connection, (_TEXTS.where(examples.c.id.in_(chunk)) for chunk in chunks(ids)))


def out_of_scope_by_text(connection: sa.Connection, project_id: int, texts: Iterable[str]) -> dict[int, str]:
    in_project = _TEXTS.where(examples.c.project_id == project_id)
    queries = (in_project.where(examples.c.digest.in_(chunk)) for chunk in chunks(map(digest, texts)))
    return _out_of_scope(connection, queries)


def _out_of_scope(connection: sa.Connection, queries: Iterable[sa.Select[Any]]) -> dict[int, str]:
    # Filtered here: asked for a null class, SQLite would walk every out-of-scope example of every project.
    rows = (row for query in queries for row in connection.execute(query))
    return dict(sorted((row.id, row.text) for row in rows if row.class_id is None))


def _load(connection: sa.Connection, queries: Iterable[sa.Select[Any]]) -> list[StoredClass]:
    found = _without_examples(connection, queries)
    return _filled(found, _examples_of(connection, found))


def _without_examples(connection: sa.Connection, queries: Iterable[sa.Select[Any]]) -> dict[int, StoredClass]:
    rows = (row for query in queries for row in connection.execute(query).all())
    return {row[0]: ClassRow(*row[1:]).stored(row[0]) for row in rows}


def _examples_of(connection: sa.Connection, class_ids: Iterable[int]) -> Iterator[Sequence[Any]]:
    return (connection.execute(_EXAMPLES, {"ids": chunk}).all() for chunk in chunks(class_ids))


def _filled(found: dict[int, StoredClass], batches: Iterable[Sequence[Any]]) -> list[StoredClass]:
    for rows in batches:
        for example_id, text, class_id in rows:
            if class_id is not None:
                found[class_id].examples[example_id] = text
    return [found[class_id] for class_id in sorted(found)]
