"""Making one project exactly what another is, down to the order of its classes and examples."""

from dataclasses import replace

import sqlalchemy as sa

from intently.catalog.diffs import describe
from intently.catalog.projects import guarantee_of
from intently.catalog.writer import Writer
from intently.errors import Conflict, Invalid
from intently.registry.ids import id_for
from intently.registry.loader import ModelLoader
from intently.schemas.classes import fields_of
from intently.schemas.common import Target
from intently.schemas.history import Promoted, PromoteRequest
from intently.schemas.projects import ANSWER_SETTINGS
from intently.store import classes, examples, masked_values, projects
from intently.store import models as stored_models
from intently.store.changes import everything
from intently.store.database import Database
from intently.store.edits import ClassRow
from intently.store.examples import StoredExample
from intently.store.projects import Project
from intently.store.snapshot import snapshot
from intently.store.write import Write, writing
from intently_models.engine.project import Contents, StoredClass


class Promotion:
    def __init__(self, database: Database, writer: Writer, models: ModelLoader) -> None:
        self._database = database
        self._writer = writer
        self._models = models

    def run(
        self, target: Target, request: PromoteRequest, dry_run: bool = False, limit: int | None = None
    ) -> Promoted:
        if request.source == target.project:
            raise Invalid(
                "A project cannot be promoted to itself. To go back to a revision, use POST /revert."
            )
        default_model = self._models.default_id  # the first time, it writes
        with self._database.read() as connection:
            source = snapshot(connection, projects.get(connection, request.source), request.revision)
            before = projects.find(connection, target.project)
            if source.project.model_id and not stored_models.is_available(
                connection, source.project.model_id, source.project.id
            ):
                raise stored_models.missing(source.project.model_id)
        projects.check_revision(target, before.revision if before else 0)
        if target.if_revision is not None and source.project.erased_revision > source.project.revision:
            raise _erased_since(source.project)
        wanted = source.contents()

        def change(write: Write) -> Promoted:
            connection = write.connection
            _check_not_erased(connection, source.project)
            _make_equal(write, wanted)
            masked_values.copy(connection, source.project.id, write.project.id, wanted.texts())
            write.configure(**{name: getattr(source.project, name) for name in ANSWER_SETTINGS})
            model_id = _own_copy(connection, source.project.model_id, source.project.id, write.project.id)
            if model_id != write.project.model_id:
                stored_models.activate(write, model_id, write.project.model_id or default_model)
            _carry_guarantee(write, source.project, self._models)
            diff = describe(connection, write.project, write.edits, write.project.revision, limit)
            revision = (write.project.revision - 1 if before else 0) if dry_run else write.project.revision
            return Promoted(
                **dict(diff), dry_run=dry_run, revision=revision, from_revision=source.project.revision
            )

        note = f"From {request.source} at revision {source.project.revision}"
        target = replace(target, origin=replace(target.origin, action="promote", note=note))
        if not dry_run:
            return self._writer.restore(target, wanted.texts(), source.project.model_id, change).value
        with writing(self._database, target, dry_run=True) as write:
            return change(write)


def _carry_guarantee(write: Write, source: Project, models: ModelLoader) -> None:
    """The two projects now give the same answers."""
    held = guarantee_of(source, models.id_of(source))
    if held and not held.stale and held.revision <= source.revision:
        own = {"revision": write.project.revision, "model": models.id_of(write.project)}
        write.set_guarantee(held.model_dump() | own)


def _check_not_erased(connection: sa.Connection, source: Project) -> None:
    """Encoding can take minutes, and what was erased meanwhile must not be copied."""
    if (now := projects.find(connection, source.name)) and now.erased_revision != source.erased_revision:
        raise _erased_since(source)


def _erased_since(source: Project) -> Conflict:
    return Conflict(
        f"An erasure has changed what {source.name!r} held at revision {source.revision}. Make a dry run "
        "of its latest revision, or promote what is left of that one without if_revision.",
        code="source_erased",
    )


def _make_equal(write: Write, wanted: Contents) -> None:
    """Order is that of the ids, so rows stay up to the first that is out of place, and the rest come anew."""
    held = everything(write.connection, write.project)
    kept = _kept_classes(held.classes, wanted.classes)
    kept_ids = {stored.id for stored in kept}
    classes.remove(write, [stored for stored in held.classes if stored.id not in kept_ids])
    new = _make_examples_equal(write, None, held.out_of_scope, list(wanted.out_of_scope.values()))
    for stored, goal in zip(kept, wanted.classes, strict=False):
        if ClassRow.of(stored) != ClassRow.of(goal):
            classes.update(write, stored, {"name": goal.name, **fields_of(goal)})
        new += _make_examples_equal(write, stored.id, stored.examples, list(goal.examples.values()))
    rest = wanted.classes[len(kept) :]
    ids = classes.add(write, rest)
    examples.add(write, new + [(ids[one.name], text) for one in rest for text in one.examples.values()])


def _kept_classes(held: list[StoredClass], wanted: list[StoredClass]) -> list[StoredClass]:
    """Those that become the first of the wanted ones. A rename shows in the examples that it keeps."""
    places = {stored.name: place for place, stored in enumerate(held)}
    names = {goal.name for goal in wanted}
    kept: list[StoredClass] = []
    following = 0
    for goal in wanted:
        place = places.get(goal.name)
        if place is None and following < len(held) and held[following].name not in names:
            shared = set(goal.examples.values()).intersection(held[following].examples.values())
            place = following if 2 * len(shared) > len(goal.examples) else None
        if place is None or place < following:
            break
        kept.append(held[place])
        following = place + 1
    return kept


def _make_examples_equal(
    write: Write, class_id: int | None, held: dict[int, str], wanted: list[str]
) -> list[tuple[int | None, str]]:
    """Removes what must go, and returns what is still to be added."""
    all_texts, own = set(wanted), set(held.values())
    going, done = [], 0
    for example_id, text in held.items():
        example = StoredExample(example_id, class_id, text)
        if done < len(wanted) and text == wanted[done]:
            done += 1
        elif (
            done < len(wanted) - 1
            and text not in all_texts
            and wanted[done] not in own
            and wanted[done + 1] in own
        ):
            examples.change(write, example, class_id, wanted[done])  # it was edited
            done += 1
        else:
            going.append(example)
    examples.remove(write, going)
    return [(class_id, text) for text in wanted[done:]]


def _own_copy(connection: sa.Connection, model_id: str | None, source_id: int, project_id: int) -> str | None:
    """A model that is one project's alone is copied, so that deleting that project takes nothing away."""
    entry = next((one for one in stored_models.available(connection, source_id) if one.id == model_id), None)
    if entry is None or entry.project_id is None:
        return model_id
    copy_id = id_for(entry.id.rpartition("-")[0], entry.record.fingerprint, project_id)
    base_id = _own_copy(connection, entry.record.base_id, source_id, project_id)
    stored_models.copy(connection, entry.id, project_id, copy_id, base_id)
    return copy_id
