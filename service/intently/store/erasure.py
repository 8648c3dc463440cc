"""Removing every row that holds a text, from a project and from its history."""

import json
import unicodedata
from typing import Any, NamedTuple

import regex
import sqlalchemy as sa

from intently.store import history, projects, query_log
from intently.store.database import chunks
from intently.store.edits import ClassRow, Edits
from intently.store.snapshot import apply_edits, snapshot
from intently.store.write import Write

MASK = "[erased]"


class Erased(NamedTuple):
    examples: list[int]
    queries: list[int]
    past_examples: list[int]  # that only the history held
    history_items: int
    classes: int  # whose description or metadata was masked
    names: list[str]  # of classes, now or in the history, which are left as they are


class Needle:
    """Finds a text whatever its case, its spacing and its Unicode form."""

    def __init__(self, text: str) -> None:
        self._folded = _fold(text)
        words = map(regex.escape, text.split())
        self._pattern = regex.compile(r"\s+".join(words), regex.IGNORECASE | regex.FULLCASE)

    def is_in(self, text: str | None) -> bool:
        return text is not None and self._folded in _fold(text)

    def masked(self, value: Any) -> Any:
        """Of any JSON."""
        if isinstance(value, dict):
            return {self.masked(key): self.masked(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.masked(item) for item in value]
        if isinstance(value, bool | None) or not self.is_in(str(value)):
            return value
        masked = self._pattern.sub(MASK, str(value))
        return MASK if self.is_in(masked) else masked

    def masked_class(self, row: ClassRow) -> ClassRow:
        metadata = row.metadata and history.as_json(self.masked(json.loads(row.metadata)))
        return row._replace(description=self.masked(row.description), metadata=metadata)


def erase(write: Write, needle: Needle) -> Erased:
    """The project becomes one that never held it, at any revision. So no revert can bring it back."""
    connection, project = write.connection, write.project
    now, edits = snapshot(connection, project), Edits()
    for key, example in now.examples.items():
        if needle.is_in(example.text):
            edits.examples.note(key, example, None)
    for key, row in now.classes.items():
        edits.classes.note(key, row, needle.masked_class(row))
    apply_edits(write, edits)
    write.edits = Edits()  # replicas build their indexes anew, and the history must not learn the texts
    projects.update(connection, project.id, erased_revision=project.revision)
    queries = [key for key, text in query_log.every_text(connection, project.id) if needle.is_in(text)]
    query_log.remove(connection, project.id, queries)
    rewritten, past_examples, past_names = _erase_history(connection, project.id, needle)
    names = past_names | {row.name for row in now.classes.values() if needle.is_in(row.name)}
    past = sorted(past_examples - edits.examples.keys())
    return Erased(list(edits.examples), queries, past, rewritten, len(edits.classes), sorted(names))


def _erase_history(
    connection: sa.Connection, project_id: int, needle: Needle
) -> tuple[int, set[int], set[str]]:
    items = history.items
    in_project = items.c.project_id == project_id
    updates, examples, names = [], set(), set()
    query = sa.select(*items.c["revision", "kind", "item_id", "old", "new"]).where(
        in_project, items.c.kind != history.SETTINGS
    )
    for revision, kind, item_id, *sides in connection.execute(query):
        if kind == history.EXAMPLE:
            clean = [None if needle.is_in(text) else text for text in sides]
            examples |= {item_id} if clean != sides else set()
        else:
            rows = list(map(history.class_row, sides))
            clean = [history.as_json(row and needle.masked_class(row)) for row in rows]
            names |= {row.name for row in rows if row and needle.is_in(row.name)}
        if clean != sides:
            updates.append({"at": revision, "of": kind, "key": item_id, "old": clean[0], "new": clean[1]})
    key = (
        items.c.revision == sa.bindparam("at"),
        items.c.kind == sa.bindparam("of"),
        items.c.item_id == sa.bindparam("key"),
    )
    for chunk in chunks(updates):
        connection.execute(items.update().where(in_project, *key), chunk)
    connection.execute(items.delete().where(in_project, items.c.old.is_(None), items.c.new.is_(None)))
    return len(updates), examples, names


def _fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
