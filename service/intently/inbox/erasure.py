"""Erasing a person's data: from the database, from its files, and from every process's memory."""

import hmac
import json
from collections.abc import Callable
from dataclasses import replace

import sqlalchemy as sa

from intently.errors import Conflict
from intently.inbox.needle import Needle
from intently.inbox.query_log import QueryLog
from intently.inbox.stats import Statistics
from intently.schemas.common import Target
from intently.schemas.history import EraseRequest, Erasure, ErasureMatch
from intently.store import models as stored_models
from intently.store import projects, secret
from intently.store.database import Database
from intently.store.erasure import Findings, Search, erase
from intently.store.projects import Project
from intently.store.write import writing


class Eraser:
    def __init__(
        self, database: Database, log: QueryLog, stats: Statistics, forget: Callable[[str], None]
    ) -> None:
        """`forget` drops all that this process holds of a project in memory."""
        self._database = database
        self._log = log
        self._stats = stats
        self._forget = forget
        self._seen: dict[str, int] = {}

    def run(
        self, target: Target, request: EraseRequest, dry_run: bool = False, limit: int | None = None
    ) -> Erasure:
        self._log.flush(target.project)
        self._stats.flush()
        needle = Needle(request.containing, whole_words=request.match == "words")
        # The needle remembers this search, which leaves little to do while the project is locked.
        with self._database.read() as connection:
            project = projects.get(connection, target.project)
            projects.check_revision(target, project.revision)
            preview = _report(connection, project, Search(connection, project, needle).run(), request, limit)
        if dry_run:
            return preview
        with writing(self._database, target, create=False) as write:
            found = Search(write.connection, write.project, needle).run()
            erasure = _report(write.connection, write.project, found, request, limit=0)
            erase(write, found)
            note = f"Erased {erasure.examples:,} of the examples, and {erasure.queries:,} of the queries"
            author = needle.masked(write.origin.author)
            write.origin = replace(write.origin, action="erase", note=note, author=author)
        self._forget(target.project)
        if not self._database.compact():
            erasure.warnings.append(
                "A long read keeps SQLite's log in use. The text leaves the log once that ends."
            )
        return erasure.model_copy(update={"dry_run": False})

    def follow(self) -> None:
        """Forget the projects that another process has erased from."""
        with self._database.read() as connection:
            erasures = projects.erasures(connection)
        for name, _ in erasures.items() - self._seen.items():
            self._forget(name)
        self._seen = erasures


def _report(
    connection: sa.Connection, project: Project, found: Findings, request: EraseRequest, limit: int | None
) -> Erasure:
    listed = json.dumps([project.id, found.matches]).encode()
    preview = hmac.digest(secret.key_for(connection, "erasure previews"), listed, "sha256")[:16].hex()
    if request.preview not in (None, preview):
        raise Conflict(
            "What holds the text has changed since that dry run, so nothing was erased. Make another.",
            code="preview_outdated",
        )
    warnings = []
    if found.class_names:
        warnings.append(
            f"It is also in the names of classes, such as {min(found.class_names)!r}, which clients depend "
            "on. Rename them, set history_days to 0 to drop their old names, and erase it again."
        )
    if found.metadata_keys:
        warnings.append(
            f"It is also in keys of metadata, such as {min(found.metadata_keys)!r}, which clients depend on. "
            "Rename them, and set history_days to 0 to drop their old names."
        )
    return Erasure(
        examples=len(found.edits.examples),
        queries=len(found.queries),
        history=len(found.history_items) + found.labelled_queries,
        classes=len(found.edits.classes),
        matches=[ErasureMatch(kind=kind, text=text) for kind, text in found.matches[:limit]],
        matches_total=len(found.matches),
        preview=preview,
        models=[
            entry.id
            for entry in stored_models.available(connection, project.id)
            if _may_have_seen(entry, found)
        ],
        warnings=warnings,
        dry_run=True,
        revision=project.revision,
    )


def _may_have_seen(entry: stored_models.Entry, found: Findings) -> bool:
    """A retrain notes the newest example that it saw. Of a model from elsewhere, nothing is known."""
    examples, record = found.past_examples.union(found.edits.examples), entry.record
    if entry.project_id is None or not (
        examples or found.queries or found.labelled_queries or found.edits.classes
    ):
        return False
    newest = (record.metrics or {}).get("newest_example") if record.job_id else None
    used_queries = bool((record.metrics or {}).get("queries"))
    return (
        newest is None or used_queries or bool(found.edits.classes) or any(key <= newest for key in examples)
    )
