"""The frame of every change to a project: the lock, the revision, the history and the replicas' log."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

import sqlalchemy as sa

from intently.schemas.common import Origin, Target
from intently.schemas.patterns import check_patterns
from intently.store import changes, contents, encodings, history, projects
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

    def set_guarantee(self, guarantee: dict[str, Any] | None) -> None:
        """It is no setting: the history does not hold it, and no revert brings one back."""
        projects.update(self.connection, self.project.id, guarantee=guarantee)
        self.project = replace(self.project, guarantee=guarantee)

    def check_guarantee(self) -> None:
        """Mark that of an earlier write as stale, if the edits so far may change an answer."""
        held = self.project.guarantee
        if held and held["revision"] < self.project.revision and self.edits.may_change_answers():
            self.set_guarantee(held | {"stale": True})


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
        if write.edits.changes_patterns():
            check_patterns(contents.patterns_of(connection, write.project.id))
        if dry_run:
            raise _Rehearsed
        write.check_guarantee()
        project, edits = write.project, write.edits
        encodings.release(connection, project.id, write.released_texts)
        changes.record(connection, project, edits)
        if project.history_days:
            history.record(connection, project, write.origin, edits)
        elif edits.drops_text():
            note_deleted_text(connection)
        if "history_days" in edits.settings:
            history.expire(connection, project.id, project.history_days)
