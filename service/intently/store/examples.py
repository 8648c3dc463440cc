from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import re2
import sqlalchemy as sa

from intently.errors import NotFound
from intently.schemas.classes import Example
from intently.schemas.common import Page, Window
from intently.schemas.patterns import check_pattern
from intently.store import masked_values
from intently.store.classes import count_examples
from intently.store.database import chunks
from intently.store.edits import ExampleRow
from intently.store.paging import filtered_page, has_words, page
from intently.store.tables import classes, digest, examples, text_columns
from intently.store.write import Write
from intently.text import wording
from intently_models.engine.patterns import pattern_options


class StoredExample(NamedTuple):
    id: int
    class_id: int | None  # null is out of scope
    text: str


_LABELLED = sa.select(examples.c.id, examples.c.text, classes.c.name.label("label")).select_from(
    examples.outerjoin(classes)
)


def get(connection: sa.Connection, project_id: int, example_id: int) -> StoredExample:
    query = sa.select(*examples.c[*StoredExample._fields]).where(
        examples.c.id == example_id, examples.c.project_id == project_id
    )
    if row := connection.execute(query).first():
        return StoredExample(*row)
    raise NotFound(
        f"This project has no example {example_id}. GET /examples lists them.", code="example_not_found"
    )


def labelled(connection: sa.Connection, example_id: int) -> Example:
    return Example.model_validate(connection.execute(_LABELLED.where(examples.c.id == example_id)).one())


def holding(connection: sa.Connection, project_id: int, texts: Iterable[str]) -> list[Example]:
    """The examples that have one of these texts, under any label."""
    return _look_up(connection, project_id, examples.c.digest, set(map(digest, texts)))


def elsewhere(
    connection: sa.Connection, project_id: int, labelled_texts: Iterable[tuple[str | None, str]]
) -> list[Example]:
    """The examples that have one of these texts under another label, whatever its case and punctuation."""
    labels = defaultdict(set)
    for label, text in labelled_texts:
        labels[wording(text)].add(label)
    alike = _look_up(connection, project_id, examples.c.wording_digest, map(digest, labels))
    return [example for example in alike if labels[wording(example.text)] - {example.label}]


def search(
    connection: sa.Connection,
    project_id: int,
    window: Window,
    *,
    class_id: int | None = None,
    out_of_scope: bool | None = None,
    words: str = "",
    text: str = "",
    pattern: str | None = None,
) -> Page[Example]:
    owner = examples.c.project_id == project_id if class_id is None else examples.c.class_id == class_id
    query = _LABELLED.where(owner)
    if out_of_scope is not None:
        unlabelled = examples.c.class_id.is_(None)
        query = query.where(unlabelled if out_of_scope else ~unlabelled)
    if words:
        query = query.where(has_words(words, examples.c.text))
    if text:
        query = query.where(examples.c.digest == digest(text))
    query = query.order_by(examples.c.id)
    if pattern is not None:  # neither database has RE2
        check_pattern(pattern, "pattern")
        compiled = re2.compile(pattern, pattern_options())
        rows, total = filtered_page(connection, query, window, lambda row: bool(compiled.search(row.text)))
    else:
        rows, total = page(connection, query, window)
    return Page(items=[Example.model_validate(row) for row in rows], total=total)


def add(write: Write, new: Sequence[tuple[int | None, str]]) -> None:
    """Insert pairs of a class's id and a text that the class does not hold yet."""
    statement = examples.insert().returning(examples.c.id, examples.c.class_id, examples.c.digest)
    for chunk in chunks(new):
        rows = [
            {"project_id": write.project.id, "class_id": class_id, **text_columns(text)}
            for class_id, text in chunk
        ]
        texts = {row["digest"]: text for row, (_, text) in zip(rows, chunk, strict=True)}
        for example_id, class_id, key in write.connection.execute(statement, rows):
            write.edits.examples.note(example_id, None, ExampleRow(class_id, texts[key]))
    count_examples(write, Counter(class_id for class_id, _ in new))


def change(write: Write, old: StoredExample, class_id: int | None, text: str) -> None:
    values = {"class_id": class_id, **text_columns(text)}
    write.connection.execute(examples.update().where(examples.c.id == old.id), values)
    if class_id != old.class_id:
        count_examples(write, {old.class_id: -1, class_id: 1})
    write.edits.examples.note(old.id, ExampleRow(old.class_id, old.text), ExampleRow(class_id, text))
    write.released_texts.add(old.text)
    masked_values.pass_on(write.connection, write.project.id, old.text, text)


def remove(write: Write, removed_rows: Sequence[StoredExample]) -> None:
    for chunk in chunks(example.id for example in removed_rows):
        write.connection.execute(examples.delete().where(examples.c.id.in_(chunk)))
    for example in removed_rows:
        write.edits.examples.note(example.id, ExampleRow(example.class_id, example.text), None)
        write.released_texts.add(example.text)
    removed = Counter(example.class_id for example in removed_rows)
    count_examples(write, {class_id: -count for class_id, count in removed.items()})


def _look_up(
    connection: sa.Connection, project_id: int, column: sa.Column[bytes], digests: Iterable[bytes]
) -> list[Example]:
    query = _LABELLED.where(examples.c.project_id == project_id)
    rows = (row for chunk in chunks(digests) for row in connection.execute(query.where(column.in_(chunk))))
    return sorted(map(Example.model_validate, rows), key=lambda example: example.id)
