import marshal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile

from intently.encodings import Encodings, Progress
from intently.models import Models
from intently.schemas.classes import NewClass
from intently.schemas.common import Target
from intently.settings import MEGABYTE, Settings
from intently.store import encodings as stored_encodings
from intently.store import projects
from intently.store.database import Database, chunks
from intently.store.plan import Mode, Plan, apply_plan, make_plan
from intently.store.write import Write, writing
from intently.text import check_lengths


class Writer:
    """Every write of text passes here, so that it is encoded before the lock and stored with its encoding.

    What was planned before the lock can be out of date under it, and the model can have changed. That only
    costs time: the plan is made again, and whoever misses an encoding makes it.
    """

    def __init__(self, database: Database, models: Models, encodings: Encodings, settings: Settings) -> None:
        self._database = database
        self._models = models
        self._encodings = encodings
        self._settings = settings

    def plan(
        self, target: Target, drafts: Sequence[NewClass], out_of_scope: Sequence[str], mode: Mode
    ) -> Plan:
        """What `storing` would do, or the error that it would raise. Nothing is written."""
        limit = self._settings.max_text_length
        check_lengths(out_of_scope, limit)
        for draft in drafts:
            check_lengths([*draft.examples, draft.description or ""], limit)
        with self._database.read() as connection:
            project = projects.find(connection, target.project)
            projects.check_revision(target, project.revision if project else 0)
            return make_plan(connection, project, drafts, out_of_scope, mode, self._settings)

    @contextmanager
    def storing(
        self,
        target: Target,
        drafts: Sequence[NewClass],
        out_of_scope: Sequence[str],
        mode: Mode,
        progress: Progress | None = None,
    ) -> Iterator[tuple[Write, Plan]]:
        """Store them all or none. The block runs after they are written and before the commit."""
        texts = self.plan(target, drafts, out_of_scope, mode).texts()
        with self.writing(target, texts, progress=progress) as write:
            plan = make_plan(write.connection, write.project, drafts, out_of_scope, mode, self._settings)
            apply_plan(write, plan)
            yield write, plan

    @contextmanager
    def writing(
        self, target: Target, texts: Sequence[str], *, create: bool = True, progress: Progress | None = None
    ) -> Iterator[Write]:
        """A write that will leave these texts in the project."""
        check_lengths(texts, self._settings.max_text_length)
        with self._database.read() as connection:
            project = projects.find(connection, target.project)
        model = self._models.of(project)
        absent = self._encodings.missing(project.id if project else None, model, texts)
        # A large import's encodings would take hundreds of megabytes while they wait for the lock.
        with SpooledTemporaryFile(16 * MEGABYTE) as spool:
            sizes = [
                spool.write(marshal.dumps(rows))
                for rows in chunks(self._encodings.encode(model, absent, progress))
            ]
            spool.seek(0)
            with writing(self._database, target, create=create) as write:
                yield write
                write.released_texts.difference_update(texts)
                if self._models.id_of(write.project) == model.id:
                    rows = (row for size in sizes for row in marshal.loads(spool.read(size)))
                    stored_encodings.add(write.connection, write.project.id, model.runtime.fingerprint, rows)
