"""Bringing a pile of messages, listing it and deleting it."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace

import sqlalchemy as sa

from intently.errors import Invalid
from intently.formats import ReadLimits, TextList, read_texts
from intently.inbox.pile import shown
from intently.inbox.query_log import QueryLog, record_of
from intently.inbox.redaction import Masked, mask
from intently.registry.encoding_store import Progress
from intently.registry.loader import ModelLoader
from intently.schemas.common import Page, Revised, Target, Window
from intently.schemas.queries import UploadReport
from intently.schemas.review import LoggedQuery
from intently.schemas.transfer import FileOptions, SkippedEntry
from intently.serving.indexes import Indexes
from intently.serving.queries import QueryService
from intently.settings import Settings
from intently.store import projects, query_log, stats
from intently.store.database import Database, chunks
from intently.store.projects import Project
from intently.store.tables import digest
from intently.store.write import writing
from intently_models.engine import MemoryEncodings, Options, ProjectIndex, ProjectState

LISTED = 1000


class Uploads:
    def __init__(
        self,
        database: Database,
        log: QueryLog,
        models: ModelLoader,
        indexes: Indexes,
        queries: QueryService,
        settings: Settings,
    ) -> None:
        self._database = database
        self._log = log
        self._models = models
        self._indexes = indexes
        self._queries = queries
        self._settings = settings
        self.limits = replace(ReadLimits.from_settings(settings), examples=settings.max_queries)

    def read(self, data: bytes, options: FileOptions) -> TextList:
        return read_texts(data, options.for_reader(), self.limits)

    def store(self, target: Target, pile: TextList, progress: Progress | None = None) -> UploadReport:
        """All or nothing. Each text is answered as a query would be, which gives its vector and its guess."""
        with self._database.read() as connection:
            project = projects.find(connection, target.project)
            held = query_log.uploaded_digests(connection, project.id) if project else set()
        masks = [
            Masked(text, []) if project and not project.log_redact else mask(text) for text in pile.texts
        ]
        texts = [masked.text for masked in masks]
        counts = Counter(texts)
        self._check_room(len(held.union(map(digest, counts))))
        if project:
            index = self._indexes.current(project.name).index
        else:
            index = ProjectIndex(
                self._models.default, MemoryEncodings(self._models.default.runtime), ProjectState()
            )
        records: list[query_log.QueryRecord] = []
        for chunk in chunks(counts, 256):
            if progress:
                progress(len(records), len(counts))
            records += [
                record_of(one, counts[one.text]) for one in self._queries.run(index, chunk, Options(top_k=1))
            ]
        by_text = {record.text: record for record in records}
        for masked in masks:
            by_text[masked.text].masked_values.update(*masked.values)
        if progress:
            progress(len(records), len(counts))

        with self._locked(target, is_new=project is None) as (connection, project):
            before = query_log.count(connection, project.id)
            query_log.add(connection, project.id, records, uploaded=True)
            self._check_room(query_log.count(connection, project.id, uploaded_only=True))
            total = query_log.count(connection, project.id)
        return UploadReport(
            format=pile.format,
            received=len(texts),
            added=total - before,
            repeats=len(texts) - (total - before),
            redacted=sum(bool(masked.values) for masked in masks),
            skipped=[SkippedEntry(**asdict(entry)) for entry in pile.skipped[:LISTED]],
            skipped_total=len(pile.skipped),
            total=total,
            revision=project.revision,
        )

    def search(self, name: str, words: str, window: Window) -> Revised[Page[LoggedQuery]]:
        self._log.flush(name, wait=False)
        with self._database.read() as connection:
            project = projects.get(connection, name)
            rows, total = query_log.search(connection, project, words, window)
            feedback = stats.feedback_by_query(connection, project.id)
        return Revised(Page(items=[shown(row, feedback) for row in rows], total=total), project.revision)

    def delete_all(self, target: Target) -> Revised[None]:
        self._log.flush(target.project, wait=False)
        with self._locked(target, is_new=False) as (connection, project):
            query_log.remove_all(connection, project.id)
        return Revised(None, project.revision)

    @contextmanager
    def _locked(self, target: Target, *, is_new: bool) -> Iterator[tuple[sa.Connection, Project]]:
        """Queries change no answer, and so no revision, unless they bring their project with them."""
        if is_new:
            with writing(self._database, target) as write:
                yield write.connection, write.project
        else:
            with self._database.write(target.project) as connection:
                yield connection, projects.lock(connection, target)

    def _check_room(self, count: int) -> None:
        if count > (limit := self._settings.max_queries):
            raise Invalid(
                f"The project would have {count:,} uploaded queries, and the limit is {limit:,}. "
                "Send fewer, delete them with DELETE /queries, or raise INTENTLY_MAX_QUERIES.",
                code="too_many_queries",
                limit=limit,
            )
