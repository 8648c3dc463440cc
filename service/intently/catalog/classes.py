from collections.abc import Sequence
from dataclasses import replace

from intently.catalog.examples import elsewhere, examples_draft
from intently.catalog.writer import Writer
from intently.errors import Invalid
from intently.schemas.classes import (
    Class,
    ClassContent,
    ClassExample,
    ClassPatch,
    ClassSummary,
    CreatedClasses,
    Merged,
    NewClass,
    WrittenClass,
    fields_of,
)
from intently.schemas.common import Page, Revised, Target, Window
from intently.settings import Settings
from intently.store import classes, contents, projects
from intently.store.database import Database
from intently.store.plan import Draft, Plan, apply_plan, check_metadata_size, make_plan
from intently.store.write import Write, writing
from intently.text import check_lengths
from intently_models.engine.project import StoredClass
from intently_models.text.names import descriptors


class Classes:
    def __init__(self, database: Database, writer: Writer, settings: Settings) -> None:
        self._database = database
        self._writer = writer
        self._settings = settings

    def search(self, project_name: str, words: str, window: Window) -> Revised[Page[ClassSummary]]:
        with self._database.read() as connection:
            project = projects.get(connection, project_name)
            return Revised(classes.search(connection, project.id, words, window), project.revision)

    def get(self, project_name: str, name: str) -> Revised[Class]:
        with self._database.read() as connection:
            project = projects.get(connection, project_name)
            return Revised(_shown(contents.class_named(connection, project.id, name)), project.revision)

    def create(self, target: Target, drafts: Sequence[NewClass]) -> Revised[CreatedClasses]:
        if not drafts:
            raise Invalid("The list of classes is empty. Send at least one.")
        names = [draft.name for draft in drafts]

        def created(write: Write, plan: Plan) -> CreatedClasses:
            stored = {c.name: c for c in contents.classes_by_name(write.connection, write.project.id, names)}
            return CreatedClasses(
                classes=[_shown(stored[name]) for name in names],
                elsewhere=elsewhere(write, plan.new_examples),
                revision=write.project.revision,
            )

        return self._writer.store(target, Draft(drafts, [], "create"), created)

    def put(self, target: Target, name: str, content: ClassContent) -> tuple[Revised[WrittenClass], bool]:
        """Also says whether the class is new."""

        def stored(write: Write, plan: Plan) -> tuple[WrittenClass, bool]:
            shown = _shown(contents.class_named(write.connection, write.project.id, name))
            others = elsewhere(write, [(name, text) for text in content.examples])
            return WrittenClass.model_construct(**dict(shown), elsewhere=others), bool(plan.new_classes)

        draft = Draft([NewClass(name=name, **dict(content))], [], "overwrite")
        result = self._writer.store(target, draft, stored)
        return Revised(result.value[0], result.revision), result.value[1]

    def patch(self, target: Target, name: str, patch: ClassPatch) -> Revised[Class]:
        check_lengths([patch.description or ""], self._settings.max_text_length)
        check_metadata_size(name, patch.metadata, self._settings)
        new_name = patch.name or name
        values = {field: getattr(patch, field) for field in patch.model_fields_set} | {"name": new_name}
        before = self.get(target.project, name).value
        description = values.get("description", before.description)
        texts = descriptors(new_name, description, has_examples=bool(before.examples))

        def change(write: Write) -> Class:
            classes.update(write, contents.class_named(write.connection, write.project.id, name), values)
            return _shown(contents.class_named(write.connection, write.project.id, new_name))

        return self._writer.commit(target, texts, change, create=False)

    def delete(self, target: Target, name: str) -> Revised[None]:
        with writing(self._database, target, create=False) as write:
            classes.remove(write, [contents.class_named(write.connection, write.project.id, name)])
        return Revised(None, write.project.revision)

    def merge(self, target: Target, name: str, into: str | None) -> Revised[Merged | None]:
        """Move a class's examples and patterns to another, new or not, or out of scope. Delete it."""
        if into == name:
            raise Invalid(f"The class {name!r} cannot be merged into itself. Name another.")

        def change(write: Write) -> Merged | None:
            stored = contents.class_named(write.connection, write.project.id, name)
            classes.remove(write, [stored])
            draft = examples_draft(into, list(stored.examples.values()))
            project = replace(write.project, class_count=write.project.class_count - 1)
            apply_plan(write, make_plan(write.connection, project, draft, self._settings))
            if into and stored.patterns:
                heir = contents.class_named(write.connection, write.project.id, into)
                classes.update(
                    write, heir, {"patterns": [*dict.fromkeys([*heir.patterns, *stored.patterns])]}
                )
            rivals = elsewhere(write, [(into, text) for text in stored.examples.values()])
            return Merged(elsewhere=rivals) if rivals else None

        return self._writer.commit(target, descriptors(into, None) if into else [], change, create=False)


def _shown(stored: StoredClass) -> Class:
    held = [ClassExample(id=example_id, text=text) for example_id, text in stored.examples.items()]
    return Class.model_construct(id=stored.id, name=stored.name, examples=held, **fields_of(stored))
