"""The frame of every change to a project: the lock, the revision, the history and the replicas' log."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

import sqlalchemy as sa

from intently.schemas.common import Origin, Target
from intently.store import changes, encodings, history, projects
from intently.store.database import Database, note_deleted_text
from intently.store.edits import Edits
from intently.store.projects import Project


@dataclass
class Write:
    connection: sa.Connection
    project: Project  # with the revision that this write gives it
    origin: Origin
    edits: Edits = field(default_factory=Edits)
    released_texts: set[str] = field(default_factory=set)  # their encodings go, unless still in use

    def configure(self, **settings: Any) -> None:
        """Change columns of the project's row."""
        for name, value in settings.items():
            self.edits.settings.note(name, getattr(self.project, name), value)
        projects.update(self.connection, self.project.id, **settings)
        self.project = replace(self.project, **settings)


class _Rehearsed(Exception):
    pass


@contextmanager
def writing(
    database: Database, target: Target, *, create: bool = True, dry_run: bool = False
) -> Iterator[Write]:
    """Commits when the block ends. If it raises, nothing is left, not even a project that it created."""
    with suppress(_Rehearsed), database.write(target.project) as connection:
        write = Write(connection, projects.advance(connection, target, create=create), target.origin)
        yield write
        if dry_run:
            raise _Rehearsed
        project, edits = write.project, write.edits
        encodings.release(connection, project.id, write.released_texts)
        changes.record(connection, project, edits)
        if project.history_days:
            history.record(connection, project, write.origin, edits)
        elif edits.drops_text():
            note_deleted_text(connection)
        if "history_days" in edits.settings:
            history.expire(connection, project.id, project.history_days)
