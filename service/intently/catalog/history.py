"""Reading a project's history, and taking writes back."""

from dataclasses import replace

import sqlalchemy as sa

from intently.catalog.diffs import describe
from intently.catalog.writer import Writer
from intently.errors import Conflict
from intently.registry.loader import ModelLoader
from intently.schemas.common import Page, Revised, Target, Window
from intently.schemas.history import Diff, HistoryEntry, Reverted, RevertRequest, RevisionDetails
from intently.store import classes, history, labelled_queries, projects
from intently.store import models as stored_models
from intently.store.database import Database
from intently.store.edits import Edits
from intently.store.examples import holding
from intently.store.labelled_queries import Moves
from intently.store.projects import Project
from intently.store.snapshot import apply_edits, class_rows, example_rows, snapshot, texts_of
from intently.store.write import Write


class History:
    def __init__(self, database: Database, writer: Writer, models: ModelLoader) -> None:
        self._database = database
        self._writer = writer
        self._models = models

    def search(self, name: str, class_name: str, window: Window) -> Revised[Page[HistoryEntry]]:
        with self._database.read() as connection:
            project = projects.get(connection, name)
            rows, total = history.search(connection, project, class_name, window)
        return Revised(
            Page(items=list(map(HistoryEntry.model_validate, rows)), total=total), project.revision
        )

    def get(self, name: str, revision: int, limit: int | None = None) -> Revised[RevisionDetails]:
        with self._database.read() as connection:
            project = projects.get(connection, name)
            entry = HistoryEntry.model_validate(history.entry(connection, project, revision))
            diff = describe(
                connection,
                project,
                history.edits_between(connection, project, revision - 1, revision),
                revision,
                limit,
            )
        return Revised(RevisionDetails(**dict(entry), **dict(diff)), project.revision)

    def diff(self, name: str, start: int, end: int | None, limit: int | None = None) -> Revised[Diff]:
        with self._database.read() as connection:
            project = projects.get(connection, name)
            end = project.revision if end is None else end
            for revision in (max(start, end), min(start, end)):
                history.check_reach(connection, project, revision)
            edits = history.edits_between(connection, project, start, end)
            return Revised(describe(connection, project, edits, end, limit), project.revision)

    def scope_to_undo(self, name: str, revision: int) -> str:
        with self._database.read() as connection:
            return str(history.entry(connection, projects.get(connection, name), revision).scope)

    def revert(
        self, target: Target, request: RevertRequest, dry_run: bool = False, limit: int | None = None
    ) -> Reverted:
        """Rows get their old ids back, so the export and the answers are as they were."""
        default_model = self._models.default_id  # the first time, it writes
        with self._database.read() as connection:
            project = projects.get(connection, target.project)
            projects.check_revision(target, project.revision)
            edits = _taking_back(connection, project, request)
            if dry_run:
                diff = describe(connection, project, edits, project.revision, limit)
                return _reverted(diff, _query_moves(connection, project, request), True, project)
            texts, model_id = texts_of(edits, 1), project.model_id
            if "model_id" in edits.settings:
                model_id = edits.settings["model_id"][1]
                texts += snapshot(connection, project).contents().texts()

        def change(write: Write) -> Reverted:
            before = replace(write.project, revision=write.project.revision - 1)
            edits = _taking_back(write.connection, before, request)
            diff = describe(write.connection, before, edits, before.revision, limit)
            moves = _query_moves(write.connection, before, request)
            apply_edits(write, edits)
            labelled_queries.move(write, moves)
            settings = {name: value for name, (_, value) in edits.settings.items()}
            if "model_id" in settings:
                stored_models.activate(write, settings.pop("model_id"), before.model_id or default_model)
            write.configure(**settings)
            return _reverted(diff, moves, False, write.project)

        note = f"Back to revision {request.to}" if request.undo is None else f"Undid revision {request.undo}"
        origin = replace(target.origin, action="revert" if request.undo is None else "undo", note=note)
        target = replace(target, origin=origin)
        return self._writer.restore(target, texts, model_id, change, create=False).value

    def expire(self) -> None:
        with self._database.read() as connection:
            overdue = history.overdue(connection)
        for project_id in overdue:
            with self._database.write() as connection:
                if project := projects.lock_if_free(connection, project_id):
                    history.expire(connection, project_id, project.history_days)


def _reverted(diff: Diff, moves: Moves, dry_run: bool, project: Project) -> Reverted:
    return Reverted(
        **dict(diff),
        queries_restored=len(moves.returning),
        queries_removed=len(moves.leaving),
        dry_run=dry_run,
        revision=project.revision,
    )


def _query_moves(connection: sa.Connection, project: Project, request: RevertRequest) -> Moves:
    if request.undo is not None:
        return labelled_queries.moves_to_undo(connection, project, request.undo)
    assert request.to is not None
    return labelled_queries.moves_to_revert(connection, project, request.to)


def _taking_back(connection: sa.Connection, project: Project, request: RevertRequest) -> Edits:
    if request.undo is None:
        assert request.to is not None
        history.check_reach(connection, project, request.to)
        edits = history.edits_between(connection, project, project.revision, request.to)
    else:
        if history.entry(connection, project, request.undo).action == "erase":
            raise Conflict(
                f"Revision {request.undo} is an erasure, which cannot be undone.",
                code="undo_conflict",
                cause="erasure",
            )
        edits = history.edits_between(connection, project, request.undo, request.undo - 1)
        if obstacle := _obstacle(connection, project, edits):
            raise Conflict(
                f"Revision {request.undo} cannot be undone alone: {obstacle} since. Undo the later write "
                "first, or revert to a revision.",
                code="undo_conflict",
            )
    # Fewer days would delete history, which no later write could take back.
    if (days := edits.settings.get("history_days")) and (days[1] or 0) < project.history_days:
        del edits.settings["history_days"]
    model_id = edits.settings.get("model_id", (None, None))[1]
    if model_id and not stored_models.is_available(connection, model_id, project.id):
        raise Conflict(
            f"The project then had the model {model_id}, which is no longer stored. Import the export of "
            "that revision with mode=replace to get its classes back.",
            code="model_not_found",
        )
    return edits


def _obstacle(connection: sa.Connection, project: Project, edits: Edits) -> str | None:
    """What a later write has done that keeps these edits from being made."""
    for name, (expected, _) in edits.settings.items():
        if getattr(project, name) != expected:
            return f"the setting {name.removesuffix('_id')} has changed"
    owners = {new.class_id for _, new in edits.examples.values() if new and new.class_id is not None}
    stored = class_rows(connection, project.id, owners | edits.classes.keys())
    edited = {None, *edits.classes}
    for key, (expected_row, restored) in edits.classes.items():
        if stored.get(key) != expected_row:
            return "one of its classes has changed"
        if restored and classes.find_id(connection, project.id, restored.name) not in edited:
            return f"the name {restored.name!r} has been taken"
    now = example_rows(connection, "id", edits.examples)
    if any(now.get(key) != expected for key, (expected, _) in edits.examples.items()):
        return "one of its examples has changed"
    removed = [key for key, (_, new) in edits.classes.items() if new is None]
    if example_rows(connection, "class_id", removed).keys() - edits.examples.keys():
        return "a class that it added has got more examples"
    names = {key: row.name for key, row in edits.classes.applied_to(stored).items()}
    if owners - names.keys():
        return "the class of one of its examples has been deleted"
    existing = {None, *stored}
    coming = {
        (new.text, None if new.class_id is None else stored[new.class_id].name)
        for _, new in edits.examples.values()
        if new and new.class_id in existing
    }
    held = holding(connection, project.id, {text for text, _ in coming})
    if any((one.text, one.label) in coming and one.id not in edits.examples for one in held):
        return "one of its texts has been stored again"
    return None
