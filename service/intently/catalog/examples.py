from collections import defaultdict
from collections.abc import Iterable

import sqlalchemy as sa

from intently.catalog.writer import Writer
from intently.schemas.classes import (
    LISTED_COPIES,
    CreatedExamples,
    Example,
    ExamplePatch,
    NewClass,
    NewExamples,
    WrittenExample,
)
from intently.schemas.common import Page, Revised, Target, Window
from intently.settings import Settings
from intently.store import classes, contents, examples, projects
from intently.store.database import Database
from intently.store.plan import Draft, Plan, apply_plan, check_class_size, make_plan
from intently.store.write import Write, writing
from intently.text import wording
from intently_models.text.names import descriptors


class Examples:
    def __init__(self, database: Database, writer: Writer, settings: Settings) -> None:
        self._database = database
        self._writer = writer
        self._settings = settings

    def search(
        self,
        project_name: str,
        window: Window,
        label: str | None,
        out_of_scope: bool | None,
        words: str,
        text: str = "",
        pattern: str | None = None,
    ) -> Revised[Page[Example]]:
        with self._database.read() as connection:
            project = projects.get(connection, project_name)
            class_id = _class_id(connection, project.id, label) if label else None
            found = examples.search(
                connection,
                project.id,
                window,
                class_id=class_id,
                out_of_scope=out_of_scope,
                words=words,
                text=text,
                pattern=pattern,
            )
            return Revised(found, project.revision)

    def get(self, project_name: str, example_id: int) -> Revised[Example]:
        with self._database.read() as connection:
            project = projects.get(connection, project_name)
            found = examples.labelled(connection, examples.get(connection, project.id, example_id).id)
            return Revised(found, project.revision)

    def add(self, target: Target, new: NewExamples) -> Revised[CreatedExamples]:
        label = new.label
        if label is not None and not new.create_class:
            with self._database.read() as connection:  # before the texts are encoded in vain
                _class_id(connection, projects.get(connection, target.project).id, label)

        def created(write: Write, plan: Plan) -> CreatedExamples:
            if plan.new_classes and not new.create_class:  # it was deleted meanwhile
                raise contents.missing_class(plan.new_classes[0].name)
            own, others = stored_copies(write, label, new.texts)
            if new.move:
                examples.remove(
                    write, [examples.get(write.connection, write.project.id, other.id) for other in others]
                )
            rivals = elsewhere(write, [(label, text) for text in new.texts])
            return CreatedExamples(
                ids=[own[text].id for text in new.texts],
                examples=with_rivals([own[text] for text in dict.fromkeys(new.texts)], rivals),
                added=plan.added,
                elsewhere=rivals,
                revision=write.project.revision,
            )

        return self._writer.store(target, examples_draft(label, new.texts), created)

    def patch(self, target: Target, example_id: int, patch: ExamplePatch) -> Revised[WrittenExample]:
        """If that would put a text twice in a class, the example that was there is kept and returned."""
        texts = [patch.text] if patch.text else []
        new_class = patch.label if patch.create_class else None

        def change(write: Write) -> WrittenExample:
            connection, project = write.connection, write.project
            old = examples.get(connection, project.id, example_id)
            label = (
                patch.label
                if "label" in patch.model_fields_set
                else examples.labelled(connection, old.id).label
            )
            text = patch.text or old.text
            if new_class:
                apply_plan(write, make_plan(connection, project, examples_draft(label, []), self._settings))
            class_id = None if label is None else _class_id(connection, project.id, label)
            if held := stored_copies(write, label, [text])[0].get(text):
                if held.id != old.id:
                    examples.remove(write, [old])
                return WrittenExample(**dict(held), elsewhere=elsewhere(write, [(label, text)]))
            if label is not None and class_id != old.class_id:
                [(_, size)] = contents.classes_holding(connection, project.id, {label: []})
                check_class_size(label, size + 1, self._settings)
            examples.change(write, old, class_id, text)
            return WrittenExample(
                id=old.id, text=text, label=label, elsewhere=elsewhere(write, [(label, text)])
            )

        return self._writer.commit(
            target, texts + (descriptors(new_class, None) if new_class else []), change, create=False
        )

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


def stored_copies(
    write: Write, label: str | None, texts: Iterable[str]
) -> tuple[dict[str, Example], list[Example]]:
    """The examples with these texts: those under this label by text, and those under others."""
    copies = examples.holding(write.connection, write.project.id, set(texts))
    return {one.text: one for one in copies if one.label == label}, [
        one for one in copies if one.label != label
    ]


def elsewhere(write: Write, labelled_texts: Iterable[tuple[str | None, str]]) -> list[Example]:
    """For a write's answer: the examples that compete with those it stored."""
    return examples.elsewhere(write.connection, write.project.id, labelled_texts)[:LISTED_COPIES]


def with_rivals(stored: Iterable[Example], rivals: Iterable[Example]) -> list[WrittenExample]:
    by_wording = defaultdict(list)
    for rival in rivals:
        by_wording[wording(rival.text)].append(rival)
    return [
        WrittenExample(**dict(example), elsewhere=by_wording[wording(example.text)]) for example in stored
    ]
