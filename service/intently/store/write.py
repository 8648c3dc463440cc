"""The frame of every change to a project: the lock, the revision and the log that replicas follow."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import sqlalchemy as sa

from intently.schemas.common import Target
from intently.store import changes, encodings, projects
from intently.store.database import Database
from intently.store.projects import Project


@dataclass
class Write:
    connection: sa.Connection
    project: Project  # with the revision that this write gives it
    changed_classes: set[int] = field(default_factory=set)
    changed_out_of_scope: set[int] = field(default_factory=set)
    released_texts: set[str] = field(default_factory=set)  # their encodings go, unless still in use

    def example_changed(self, example_id: int, class_id: int | None) -> None:
        if class_id is None:
            self.changed_out_of_scope.add(example_id)
        else:
            self.changed_classes.add(class_id)


@contextmanager
def writing(database: Database, target: Target, *, create: bool = True) -> Iterator[Write]:
    """Commits when the block ends. If it raises, nothing is left, not even a project that it created."""
    with database.write() as connection:
        write = Write(connection, projects.advance(connection, target, create=create))
        yield write
        encodings.release(connection, write.project.id, write.released_texts)
        changes.record(connection, write.project, write.changed_classes, write.changed_out_of_scope)
