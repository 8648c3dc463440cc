"""Queries whose answers are known, as an evaluation and a calibration ask them."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from intently.errors import Invalid
from intently.query_forms import read_listed_query
from intently.schemas.evaluation import LabelledText
from intently_models.engine import Answer, Options, Outcome, ProjectIndex, Query

TEXTS_PER_STEP = 32

Classify = Callable[[ProjectIndex, Sequence[Query], Options], list[Outcome]]
Progress = Callable[[int, int], None]


class Question(NamedTuple):
    id: int | None
    query: Query
    labels: tuple[str, ...]  # none is out of scope

    @property
    def text(self) -> str:
        return "\n".join(filter(None, [self.query.subject, self.query.text]))


def check_has_classes(index: ProjectIndex) -> None:
    if not index.classes:
        raise Invalid(
            f"The project {index.project.name!r} has no classes to evaluate. Import or add some first.",
            code="no_classes",
        )


def read_questions(examples: Sequence[LabelledText], overlap: bool, max_length: int) -> list[Question]:
    questions = [
        Question(
            None,
            read_listed_query(row.form(), max_length, "examples", place).query,
            tuple(dict.fromkeys(row.labels or filter(None, [row.label]))),
        )
        for place, row in enumerate(examples)
    ]
    if not overlap and (several := next((one for one in questions if len(one.labels) > 1), None)):
        raise Invalid(
            f"The test text that starts {several.text[:40]!r} has several labels. Turn the project's setting "
            "multi_label on, or give it one.",
            cause="several_labels",
        )
    return questions


def ask(
    index: ProjectIndex, questions: Sequence[Question], classify: Classify, options: Options
) -> Iterator[tuple[Question, Answer]]:
    """In steps, between which the caller can stop."""
    for start in range(0, len(questions), TEXTS_PER_STEP):
        chunk = questions[start : start + TEXTS_PER_STEP]
        outcomes = classify(index, [question.query for question in chunk], options)
        yield from zip(chunk, (outcome.answer for outcome in outcomes), strict=True)


def unknown_labels(index: ProjectIndex, questions: Sequence[Question]) -> list[str]:
    return sorted({label for question in questions for label in question.labels} - index.ids_by_name.keys())


def unknown_label_warnings(index: ProjectIndex, questions: Sequence[Question]) -> list[str]:
    unknown = unknown_labels(index, questions)
    return [
        f"Labels of the test set that are no class here, and count as wrong: {len(unknown):,}, "
        f"such as {first!r}."
        for first in unknown[:1]
    ]
