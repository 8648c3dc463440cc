"""Who wrote each revision, and the rows that it touched, before and after."""

import json
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import sqlalchemy as sa

from intently.errors import Gone, NotFound
from intently.schemas.common import Origin, Window
from intently.store.database import chunks, note_deleted_text
from intently.store.edits import ClassRow, Edits, ExampleRow
from intently.store.paging import page
from intently.store.projects import Project
from intently.store.tables import Timestamp, classes, metadata, project_column, projects

CLASS, EXAMPLE, SETTINGS = "class", "example", "settings"

history = sa.Table(
    "history",
    metadata,
    project_column(),
    sa.Column("revision", sa.BigInteger, nullable=False),
    sa.Column("at", Timestamp, nullable=False),
    sa.Column("author", sa.Text),
    sa.Column("action", sa.Text, nullable=False),
    sa.Column("scope", sa.Text, nullable=False),
    sa.Column("summary", sa.Text, nullable=False),
    sa.PrimaryKeyConstraint("project_id", "revision"),
    sa.Index(None, "project_id", "at"),
)

items = sa.Table(
    "history_items",
    metadata,
    project_column(),
    sa.Column("revision", sa.BigInteger, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("item_id", sa.BigInteger, nullable=False),
    sa.Column("old_class_id", sa.BigInteger),
    sa.Column("new_class_id", sa.BigInteger),
    sa.Column("old", sa.Text),  # an example's text, or else JSON. Null is no row
    sa.Column("new", sa.Text),
    sa.PrimaryKeyConstraint("project_id", "revision", "kind", "item_id"),
)

_INSERT_REVISION, _INSERT_ITEMS = history.insert(), items.insert()
_ITEM_FIELDS = ("kind", "item_id", "old_class_id", "new_class_id", "old", "new")


def record(connection: sa.Connection, project: Project, origin: Origin, edits: Edits) -> None:
    key = {"project_id": project.id, "revision": project.revision}
    values = {
        "at": datetime.now(UTC),
        "author": origin.author,
        "action": origin.action,
        "scope": origin.scope,
    }
    summary = ". ".join(filter(None, [origin.note, edits.summary()])) or "Changed nothing"
    connection.execute(_INSERT_REVISION, {**key, **values, "summary": summary})
    for chunk in chunks(_item_rows(edits), 5000):
        connection.execute(_INSERT_ITEMS, [key | dict(zip(_ITEM_FIELDS, row, strict=True)) for row in chunk])


def search(
    connection: sa.Connection, project: Project, class_name: str, window: Window
) -> tuple[Sequence[Any], int]:
    """The newest first. A class is known by any name that it has had."""
    query = sa.select(history).where(
        history.c.project_id == project.id, history.c.at >= _cutoff(project.history_days)
    )
    if class_name:
        ids = _classes_ever_named(connection, project, class_name)
        touches = sa.or_(items.c.old_class_id.in_(ids), items.c.new_class_id.in_(ids))
        query = query.where(history.c.revision.in_(sa.select(items.c.revision).where(_of(project), touches)))
    return page(connection, query.order_by(history.c.revision.desc()), window)


def entry(connection: sa.Connection, project: Project, revision: int) -> Any:
    if not 0 < revision <= project.revision:
        raise _no_revision(project, revision)
    check_reach(connection, project, revision - 1)
    return connection.execute(sa.select(history).filter_by(project_id=project.id, revision=revision)).one()


def check_reach(connection: sa.Connection, project: Project, revision: int) -> None:
    """Raises unless every write since that revision is in the history."""
    if revision > project.revision:
        raise _no_revision(project, revision)
    since = (
        history.c.project_id == project.id,
        history.c.revision > revision,
        history.c.at >= _cutoff(project.history_days),
    )
    if (
        connection.execute(sa.select(sa.func.count()).where(*since)).scalar_one()
        < project.revision - revision
    ):
        kept = f"keeps {project.history_days} days of" if project.history_days else "keeps no"
        raise Gone(
            f"Revision {revision} is out of reach: the project {kept} history, from when that was turned on. "
            "GET /history lists what there is, and the setting history_days says how much is kept.",
            code="history_expired",
            history_days=project.history_days,
        )


def edits_between(
    connection: sa.Connection,
    project: Project,
    start: int,
    end: int,
    kinds: Collection[str] = (CLASS, EXAMPLE, SETTINGS),
) -> Edits:
    """The net change from one revision to another, forward or back."""
    if start > end:
        return edits_between(connection, project, end, start, kinds).reversed()
    edits = Edits()
    query = sa.select(*items.c[*_ITEM_FIELDS]).where(
        _of(project), items.c.revision.between(start + 1, end), items.c.kind.in_(kinds)
    )
    for kind, item_id, old_class, new_class, old, new in connection.execute(query.order_by(items.c.revision)):
        if kind == EXAMPLE:
            edits.examples.note(
                item_id, old and ExampleRow(old_class, old), new and ExampleRow(new_class, new)
            )
        elif kind == CLASS:
            edits.classes.note(item_id, class_row(old), class_row(new))
        else:
            after = json.loads(new)
            for name, value in json.loads(old).items():
                edits.settings.note(name, value, after[name])
    return edits


def overdue(connection: sa.Connection) -> dict[int, int]:
    """The projects that hold history past their `history_days`, each with that number."""
    oldest = sa.select(sa.func.min(history.c.at)).where(history.c.project_id == projects.c.id)
    rows = connection.execute(sa.select(projects.c.id, projects.c.history_days, oldest.scalar_subquery()))
    return {key: days for key, days, at in rows if at and at < _cutoff(days)}


def expire(connection: sa.Connection, project_id: int, days: int) -> None:
    old = (history.c.project_id == project_id, *([history.c.at < _cutoff(days)] if days else []))
    if last := connection.scalar(sa.select(sa.func.max(history.c.revision)).where(*old)):
        for table in (history, items):
            connection.execute(
                table.delete().where(table.c.project_id == project_id, table.c.revision <= last)
            )
        note_deleted_text(connection)


def class_row(stored: str | None) -> ClassRow | None:
    return ClassRow(*json.loads(stored)) if stored else None


def as_json(value: object) -> str | None:
    return None if value is None else json.dumps(value, ensure_ascii=False)


def _item_rows(edits: Edits) -> Iterator[tuple[Any, ...]]:
    for key, (old, new) in edits.classes.items():
        yield CLASS, key, key, key, as_json(old), as_json(new)
    for key, (before, after) in edits.examples.items():
        yield (
            EXAMPLE,
            key,
            before and before.class_id,
            after and after.class_id,
            before and before.text,
            after and after.text,
        )
    if edits.settings:
        sides = ({name: values[side] for name, values in edits.settings.items()} for side in (0, 1))
        yield SETTINGS, 0, None, None, *map(as_json, sides)


def _classes_ever_named(connection: sa.Connection, project: Project, name: str) -> set[int]:
    start = json.dumps([name], ensure_ascii=False)[:-1] + ","
    named = sa.or_(*(sa.func.substr(side, 1, len(start)) == start for side in (items.c.old, items.c.new)))
    earlier = sa.select(items.c.item_id).where(_of(project), items.c.kind == CLASS, named)
    now = sa.select(classes.c.id).filter_by(project_id=project.id, name=name)
    return set(connection.scalars(earlier.union(now)))


def _of(project: Project) -> sa.ColumnElement[bool]:
    return items.c.project_id == project.id


def _cutoff(days: int) -> datetime:
    return datetime.now(UTC) - timedelta(days=days)


def _no_revision(project: Project, revision: int) -> NotFound:
    return NotFound(
        f"The project has no revision {revision}: it is at {project.revision}. GET /history lists them.",
        code="revision_not_found",
    )
