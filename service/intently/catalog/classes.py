from collections.abc import Sequence

from intently.catalog.writer import Writer
from intently.errors import Invalid
from intently.schemas.classes import Class, ClassContent, ClassExample, ClassPatch, ClassSummary, NewClass
from intently.schemas.common import Page, Revised, Target, Window
from intently.settings import Settings
from intently.store import classes, contents, projects
from intently.store.database import Database
from intently.store.records import StoredClass, stand_ins
from intently.store.write import writing
from intently.text import check_lengths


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

    def create(self, target: Target, drafts: Sequence[NewClass]) -> Revised[list[Class]]:
        if not drafts:
            raise Invalid("The list of classes is empty. Send at least one.")
        names = [draft.name for draft in drafts]
        with self._writer.storing(target, drafts, [], "create") as (write, _):
            created = {c.name: c for c in contents.classes_by_name(write.connection, write.project.id, names)}
        return Revised([_shown(created[name]) for name in names], write.project.revision)

    def put(self, target: Target, name: str, content: ClassContent) -> tuple[Revised[Class], bool]:
        """Also says whether the class is new."""
        draft = NewClass(name=name, **dict(content))
        with self._writer.storing(target, [draft], [], "overwrite") as (write, plan):
            stored = contents.class_named(write.connection, write.project.id, name)
        return Revised(_shown(stored), write.project.revision), bool(plan.new_classes)

    def patch(self, target: Target, name: str, patch: ClassPatch) -> Revised[Class]:
        check_lengths([patch.description or ""], self._settings.max_text_length)
        new_name = patch.name or name
        values = {field: getattr(patch, field) for field in patch.model_fields_set} | {"name": new_name}
        before = self.get(target.project, name).value
        description = values.get("description", before.description)
        texts = stand_ins(new_name, description, has_examples=bool(before.examples))
        with self._writer.writing(target, texts, create=False) as write:
            classes.update(write, contents.class_named(write.connection, write.project.id, name), values)
            stored = contents.class_named(write.connection, write.project.id, new_name)
        return Revised(_shown(stored), write.project.revision)

    def delete(self, target: Target, name: str) -> Revised[None]:
        with writing(self._database, target, create=False) as write:
            classes.remove(write, [contents.class_named(write.connection, write.project.id, name)])
        return Revised(None, write.project.revision)


def _shown(stored: StoredClass) -> Class:
    return Class(
        id=stored.id,
        name=stored.name,
        description=stored.description,
        threshold=stored.threshold,
        metadata=stored.metadata,
        examples=[ClassExample(id=example_id, text=text) for example_id, text in stored.examples.items()],
    )
