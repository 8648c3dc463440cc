from collections.abc import Iterable

import sqlalchemy as sa

from intently.catalog.writer import Writer
from intently.schemas.classes import CreatedExamples, Example, ExamplePatch, NewClass, NewExamples
from intently.schemas.common import Page, Revised, Target, Window
from intently.settings import Settings
from intently.store import classes, contents, examples, projects
from intently.store.database import Database
from intently.store.plan import Draft, Plan, check_class_size
from intently.store.write import Write, writing


class Examples:
    def __init__(self, database: Database, writer: Writer, settings: Settings) -> None:
        self._database = database
        self._writer = writer
        self._settings = settings

    def search(
        self, project_name: str, window: Window, label: str | None, out_of_scope: bool | None, words: str
    ) -> Revised[Page[Example]]:
        with self._database.read() as connection:
            project = projects.get(connection, project_name)
            class_id = _class_id(connection, project.id, label) if label else None
            found = examples.search(
                connection, project.id, window, class_id=class_id, out_of_scope=out_of_scope, words=words
            )
            return Revised(found, project.revision)

    def add(self, target: Target, new: NewExamples) -> Revised[CreatedExamples]:
        label = new.label
        if label is not None:
            with self._database.read() as connection:  # before the texts are encoded in vain
                _class_id(connection, projects.get(connection, target.project).id, label)

        def created(write: Write, plan: Plan) -> CreatedExamples:
            if plan.new_classes:  # it was deleted meanwhile
                raise contents.missing_class(plan.new_classes[0].name)
            _, ids = held_examples(write, label, new.texts)
            return CreatedExamples(
                ids=[ids[text] for text in new.texts],
                examples=[Example(id=ids[text], text=text, label=label) for text in dict.fromkeys(new.texts)],
                revision=write.project.revision,
            )

        return self._writer.store(target, examples_draft(label, new.texts), created)

    def patch(self, target: Target, example_id: int, patch: ExamplePatch) -> Revised[Example]:
        """If that would put a text twice in a class, the example that was there is kept and returned."""

        def change(write: Write) -> Example:
            old = examples.get(write.connection, write.project.id, example_id)
            moved = "label" in patch.model_fields_set
            label = patch.label if moved else examples.labelled(write.connection, old.id).label
            text = patch.text or old.text
            class_id, ids = held_examples(write, label, [text])
            if text not in ids:
                if label is not None and class_id != old.class_id:
                    check_class_size(label, len(ids) + 1, self._settings)
                examples.change(write, old, class_id, text)
            elif ids[text] != old.id:
                examples.remove(write, [old])
            return Example(id=ids.get(text, old.id), text=text, label=label)

        return self._writer.commit(target, [patch.text] if patch.text else [], change, create=False)

    def delete(self, target: Target, example_id: int) -> Revised[None]:
        with writing(self._database, target, create=False) as write:
            examples.remove(write, [examples.get(write.connection, write.project.id, example_id)])
        return Revised(None, write.project.revision)


def _class_id(connection: sa.Connection, project_id: int, label: str) -> int:
    class_id = classes.find_id(connection, project_id, label)
    if class_id is None:
        raise contents.missing_class(label)
    return class_id


def examples_draft(label: str | None, texts: list[str]) -> Draft:
    """Adds these texts to a class, or with no label to those that are out of scope."""
    if label is None:
        return Draft([], texts, "merge")
    return Draft([NewClass(name=label, examples=texts)], [], "merge")


def held_examples(write: Write, label: str | None, texts: Iterable[str]) -> tuple[int | None, dict[str, int]]:
    """A class's id and its examples' ids by text. Out of scope has no id, and only these texts are sought."""
    if label is None:
        class_id, held = None, contents.out_of_scope_by_text(write.connection, write.project.id, texts)
    else:
        stored = contents.class_named(write.connection, write.project.id, label)
        class_id, held = stored.id, stored.examples
    return class_id, {text: example_id for example_id, text in held.items()}
