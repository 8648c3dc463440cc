"""Every write of text passes here, so that it is encoded before the lock and stored with its encoding."""

import marshal
from collections.abc import Callable, Sequence
from tempfile import SpooledTemporaryFile
from typing import TypeVar

from intently.registry.encoding_store import EncodingStore, Progress
from intently.registry.loader import ModelLoader
from intently.schemas.common import Revised, Target
from intently.settings import MEGABYTE, Settings
from intently.store import encodings as stored_encodings
from intently.store import projects
from intently.store.database import Database, chunks
from intently.store.plan import Draft, Plan, apply_plan, make_plan
from intently.store.projects import Project
from intently.store.write import Write, writing
from intently.text import check_lengths
from intently_models.engine import Model

R = TypeVar("R")


class Writer:
    """Encodes, then commits once.

    What was planned before the lock can be out of date under it, and the model can have changed. That only
    costs time: the plan is made again, and whoever misses an encoding makes it.
    """

    def __init__(
        self, database: Database, models: ModelLoader, encodings: EncodingStore, settings: Settings
    ) -> None:
        self._database = database
        self._models = models
        self._encodings = encodings
        self._settings = settings

    def plan(self, target: Target, draft: Draft) -> Plan:
        """What `store` would do, or the error that it would raise. Nothing is written."""
        limit = self._settings.max_text_length
        check_lengths(draft.out_of_scope, limit)
        for one in draft.classes:
            check_lengths([*one.examples, one.description or ""], limit)
        with self._database.read() as connection:
            project = projects.find(connection, target.project)
            projects.check_revision(target, project.revision if project else 0)
            return make_plan(connection, project, draft, self._settings)

    def store(
        self,
        target: Target,
        draft: Draft,
        finish: Callable[[Write, Plan], R],
        progress: Progress | None = None,
    ) -> Revised[R]:
        """Store all of it or none. `finish` gives the result. It runs before the commit, and may raise."""

        def change(write: Write) -> R:
            plan = make_plan(write.connection, write.project, draft, self._settings)
            apply_plan(write, plan)
            return finish(write, plan)

        return self.commit(target, self.plan(target, draft).texts(), change, progress=progress)

    def commit(
        self,
        target: Target,
        texts: Sequence[str],
        change: Callable[[Write], R],
        *,
        create: bool = True,
        progress: Progress | None = None,
    ) -> Revised[R]:
        """Make a change that will leave these texts in the project, and return its result."""
        check_lengths(texts, self._settings.max_text_length)
        project = self._find(target)
        return self._commit(target, project, self._models.of(project), texts, change, create, progress)

    def restore(
        self,
        target: Target,
        texts: Sequence[str],
        model_id: str | None,
        change: Callable[[Write], R],
        *,
        create: bool = True,
    ) -> Revised[R]:
        """As `commit`, for texts that were stored before, and a change that ends with this model."""
        model = self._models.load(model_id) if model_id else self._models.default
        return self._commit(target, self._find(target), model, texts, change, create, None)

    def _find(self, target: Target) -> Project | None:
        with self._database.read() as connection:
            return projects.find(connection, target.project)

    def _commit(
        self,
        target: Target,
        project: Project | None,
        model: Model,
        texts: Sequence[str],
        change: Callable[[Write], R],
        create: bool,
        progress: Progress | None,
    ) -> Revised[R]:
        absent = self._encodings.missing(project.id if project else None, model, texts)
        # A large import's encodings would take hundreds of megabytes while they wait for the lock.
        with SpooledTemporaryFile(16 * MEGABYTE) as spool:
            encoded = chunks(self._encodings.encode(model, absent, progress))
            sizes = [spool.write(marshal.dumps(rows)) for rows in encoded]
            spool.seek(0)
            if progress:  # the last chance to stop
                progress(len(absent), len(absent))
            with writing(self._database, target, create=create) as write:
                result = change(write)
                write.released_texts.difference_update(texts)
                if self._models.id_of(write.project) == model.id or "model_id" in write.edits.settings:
                    rows = (row for size in sizes for row in marshal.loads(spool.read(size)))
                    stored_encodings.add(write.connection, write.project.id, model.runtime.fingerprint, rows)
        return Revised(result, write.project.revision)
