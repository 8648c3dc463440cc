"""Finding every row that holds a text, in a project and in its history, and removing or masking it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

import sqlalchemy as sa

from intently.store import history, labelled_queries, masked_values, projects, query_log, stats
from intently.store.database import chunks
from intently.store.edits import ClassRow, Edits
from intently.store.projects import Project
from intently.store.snapshot import apply_edits, snapshot
from intently.store.tables import digest
from intently.store.write import Write

_ESCAPE = re.compile(r"\\(?:(\W)|\w)")  # `\.` stands for a dot, and `\b` for no letter
_NAMING_COLUMNS = {
    "author": [history.history.c.author],
    "label": [
        stats.feedback.c.label,
        stats.feedback.c.given,
        stats.daily_counts.c.label,
        query_log.queries.c.guess,
    ],
}


class Sought(Protocol):
    masked_values: list[set[str]]

    @property
    def masked_form(self) -> "Sought | None": ...

    def is_in(self, text: str | None) -> bool: ...

    def masked(self, value: Any) -> Any: ...


@dataclass
class Findings:
    matches: list[tuple[Any, str]] = field(default_factory=list)  # each one's kind, and the text as it stands
    edits: Edits = field(default_factory=Edits)
    queries: list[int] = field(default_factory=list)
    labelled_queries: int = 0  # that the history keeps for an undo
    past_examples: set[int] = field(default_factory=set)  # that the history holds
    history_items: list[dict[str, Any]] = field(default_factory=list)  # with their new values
    renamed: list[tuple[sa.Column[str], str, str]] = field(default_factory=list)  # from what, to what
    digests: set[bytes] = field(default_factory=set)  # of the texts that go
    # These are left as they are, since programs depend on them.
    class_names: set[str] = field(default_factory=set)
    metadata_keys: set[str] = field(default_factory=set)


class Search:
    """It only reads."""

    def __init__(self, connection: sa.Connection, project: Project, sought: Sought) -> None:
        self._connection = connection
        self._project = project
        self._sought = sought
        self._found = Findings()
        self._listed: set[str] = set()
        with_each = [
            masked_values.texts_with(connection, project.id, forms) for forms in sought.masked_values
        ]
        self._masked_texts = set.intersection(*with_each) if with_each else set()

    def run(self) -> Findings:
        connection, project, found = self._connection, self._project, self._found
        now = snapshot(connection, project)
        for key, example in now.examples.items():
            if self._goes("example", example.text):
                found.edits.examples.note(key, example, None)
        logged = sorted(query_log.every_text(connection, project.id))
        found.queries = [key for key, text in logged if self._goes("query", text)]
        for key, row in now.classes.items():
            found.edits.classes.note(key, row, self._masked_class(row, is_past=False))
        self._search_history()
        labelled = labelled_queries.every_text(connection, project.id)
        found.labelled_queries = sum(self._goes("history", text) for text in labelled)
        self._search_names({row.name for row in now.classes.values()})
        return found

    def _goes(self, kind: str, text: str | None) -> bool:
        if text is None or not (self._sought.is_in(text) or self._held_it_before_masking(text)):
            return False
        self._list(kind, text)
        self._found.digests.add(digest(text))
        return True

    def _held_it_before_masking(self, text: str) -> bool:
        form = self._sought.masked_form
        return (
            bool(self._masked_texts) and digest(text) in self._masked_texts and (not form or form.is_in(text))
        )

    def _list(self, kind: str, text: str) -> None:
        """Of the history, only what the project itself no longer shows."""
        if kind != "history" or text not in self._listed:
            self._found.matches.append((kind, text))
        self._listed.add(text)

    def _masked_class(self, row: ClassRow, *, is_past: bool) -> ClassRow:
        sought, fields = self._sought, row.fields()
        metadata, changes = fields["metadata"], {}
        if sought.is_in(row.name):
            self._found.class_names.add(row.name)
        for name in ("description", "group"):
            if (masked := sought.masked(fields[name])) != fields[name]:
                self._list("history" if is_past else name, fields[name])
                changes[name] = masked
        for pattern in fields["patterns"]:  # one with a mask in it would match other texts, or not compile
            if sought.is_in(pattern) or sought.is_in(_ESCAPE.sub(r"\1", pattern)):
                self._list("history" if is_past else "pattern", pattern)
                changes["patterns"] = [
                    kept for kept in changes.get("patterns", fields["patterns"]) if kept != pattern
                ]
        for key, value in _leaves(metadata):
            if sought.is_in(key):
                self._found.metadata_keys.add(key)
            if sought.masked(value) != value:
                self._list("history" if is_past else "metadata", str(value))
        if (masked := sought.masked(metadata)) != metadata:
            changes["metadata"] = masked
        return row.changed(changes)

    def _search_history(self) -> None:
        items = history.items
        query = sa.select(*items.c["revision", "kind", "item_id", "old", "new"]).where(
            items.c.project_id == self._project.id, items.c.kind != history.SETTINGS
        )
        for revision, kind, item_id, *sides in self._connection.execute(query.order_by(*items.primary_key)):
            if kind == history.EXAMPLE:
                clean = [None if self._goes("history", text) else text for text in sides]
                self._found.past_examples |= {item_id} if clean != sides else set()
            else:
                rows = list(map(history.class_row, sides))
                sides = list(map(history.as_json, rows))  # with the fields that an older row lacks
                clean = [history.as_json(row and self._masked_class(row, is_past=True)) for row in rows]
            if clean != sides:
                values = {"at": revision, "of": kind, "key": item_id, "old": clean[0], "new": clean[1]}
                self._found.history_items.append(values)

    def _search_names(self, class_names: set[str]) -> None:
        """Authors, and the labels in feedback and statistics. Those of today's classes stay with them."""
        for kind, columns in _NAMING_COLUMNS.items():
            names = set()
            for column in columns:
                query = sa.select(column).where(column.table.c.project_id == self._project.id).distinct()
                for name in self._connection.scalars(query):
                    if (masked := self._sought.masked(name)) != name and (
                        kind == "author" or name not in class_names
                    ):
                        self._found.renamed.append((column, name, masked))
                        names.add(name)
            self._found.matches += [(kind, name) for name in sorted(names)]


def erase(write: Write, found: Findings) -> None:
    """The project becomes one that never held it, at any revision. So no revert can bring it back."""
    connection, project = write.connection, write.project
    apply_edits(write, found.edits)
    write.check_guarantee()
    write.edits = Edits()  # replicas build their indexes anew, and the history must not learn the texts
    projects.update(connection, project.id, erased_revision=project.revision)
    query_log.remove(connection, project.id, found.queries)
    labelled_queries.remove(connection, project.id, found.digests)
    masked_values.remove(connection, project.id, found.digests)
    for column, name, masked in found.renamed:
        if column.table is stats.daily_counts:
            stats.rename_label(connection, project.id, name, masked)
        else:
            own = column.table.c.project_id == project.id, column == name
            connection.execute(sa.update(column.table).where(*own).values({column: masked}))
    items = history.items
    in_project = items.c.project_id == project.id
    key = (
        items.c.revision == sa.bindparam("at"),
        items.c.kind == sa.bindparam("of"),
        items.c.item_id == sa.bindparam("key"),
    )
    for chunk in chunks(found.history_items):
        connection.execute(items.update().where(in_project, *key), chunk)
    connection.execute(items.delete().where(in_project, items.c.old.is_(None), items.c.new.is_(None)))


def _leaves(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Every plain value of some JSON, and every key."""
    if isinstance(value, dict | list):
        yield key, None
        for own_key, item in value.items() if isinstance(value, dict) else (("", item) for item in value):
            yield from _leaves(item, own_key)
    else:
        yield key, value
