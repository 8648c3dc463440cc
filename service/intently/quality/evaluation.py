"""Asks a project questions whose answers are known, along the way that a real query takes."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from intently.errors import Invalid
from intently.quality import scores
from intently.quality.examples import LabelledExample, by_wording, draw, sample, stored_examples
from intently.quality.questions import (
    Classify,
    Progress,
    Question,
    ask,
    check_has_classes,
    read_questions,
    unknown_label_warnings,
    unknown_labels,
)
from intently.quality.scores import Prediction
from intently.schemas.evaluation import Evaluation, EvaluationRequest, OperatingPoint
from intently.text import wording
from intently_models.engine import Answer, Options, Query
from intently_models.engine.decoding import model_threshold
from intently_models.engine.index import ProjectIndex

LISTED_MISTAKES = 1000
CONFUSED_PAIRS = 20

LOWEST_UNTESTED = 0.3  # the least threshold that is advised where nothing out of scope was asked
LOWEST_ADVISED = 0.05
ENOUGH_ANSWERS = 50
ENOUGH_TO_SCALE = 100

Round = tuple[ProjectIndex, Sequence[Question]]


@dataclass(frozen=True)
class EvaluationRun:
    evaluation: Evaluation
    predictions: list[Prediction]  # in the same order under any model


def evaluate(
    index: ProjectIndex,
    request: EvaluationRequest,
    classify: Classify,
    is_built_in: bool,
    max_length: int,
    progress: Progress | None = None,
) -> EvaluationRun:
    """The index must not change. `is_built_in` says that its model cannot have been trained on it."""
    check_has_classes(index)
    stored, overlap = stored_examples(index), index.project.multi_label
    rounds: Iterator[Round]
    if request.examples:
        questions = read_questions(request.examples, overlap, max_length)
        rounds, warnings = iter([(index, questions)]), _test_set_warnings(index, stored, questions)
    else:
        asked = sample(stored, request.max_examples, request.seed)
        if not asked:
            raise Invalid(
                "The project has no examples to cross-validate. Add some, or send a test set.",
                code="no_examples",
                cause="empty_project",
            )
        questions = _stored_questions(stored, asked, overlap)
        rounds = _folds(index, stored, questions, request)
        warnings = _cross_validation_warnings(stored, asked, is_built_in)
    options = Options(top_k=1, threshold=request.threshold, retriever=request.retriever, multi=overlap)
    predictions: list[Prediction] = []
    for held, own in rounds:
        for question, answer in ask(held, own, classify, options):
            predictions.append(_prediction(held, question, answer))
            if progress:
                progress(len(predictions), len(questions))
    evaluation = _evaluation(index, request, predictions, unknown_labels(index, questions), warnings)
    return EvaluationRun(evaluation, predictions)


def _stored_questions(
    stored: list[LabelledExample], asked: list[LabelledExample], overlap: bool
) -> list[Question]:
    if not overlap:
        return [Question(one.id, Query(one.text), (one.label,) if one.label else ()) for one in asked]
    labels: dict[str, list[str]] = defaultdict(list)
    for one in stored:
        labels[one.text] += [one.label] if one.label else []
    return list(
        {one.text: Question(one.id, Query(one.text), tuple(labels[one.text])) for one in asked}.values()
    )


def _prediction(index: ProjectIndex, question: Question, answer: Answer) -> Prediction:
    first = answer.ranking[0].label
    label = first if first in question.labels else next(iter(question.labels), None)
    is_declined = answer.label is None and (answer.automatic or answer.confidence >= (answer.threshold or 0))
    return Prediction(
        id=question.id,
        text=question.text,
        label=label,
        first=first,
        confidence=answer.confidence,
        answered=answer.label is not None,
        own_threshold=math.inf if is_declined else index.classes[index.ids_by_name[first]].stored.threshold,
        labels=frozenset(question.labels) if index.project.multi_label else None,
        given=frozenset(one.label for one in answer.intents or ()),
        group=index.classes[index.ids_by_name[label]].stored.group if label in index.ids_by_name else None,
        given_group=answer.group,
    )


def _folds(
    index: ProjectIndex, stored: list[LabelledExample], asked: list[Question], request: EvaluationRequest
) -> Iterator[Round]:
    """A stored text wins when it is asked, so every copy of a question leaves with it, from any class."""
    copies, folds = by_wording(stored), defaultdict(list)
    for question in asked:
        folds[draw(question.text, request.seed, "fold") % request.folds].append(question)
    for _, held_out in sorted(folds.items()):
        yield index.without([copy.id for one in held_out for copy in copies[wording(one.text)]]), held_out


def _test_set_warnings(
    index: ProjectIndex, stored: list[LabelledExample], examples: list[Question]
) -> list[str]:
    warnings = unknown_label_warnings(index, examples)
    known = by_wording(stored)
    if seen := sum(wording(one.text) in known for one in examples):
        warnings.append(f"Test texts that are also stored examples, and flatter the result: {seen:,}.")
    return warnings


def _cross_validation_warnings(
    stored: list[LabelledExample], asked: list[LabelledExample], built_in: bool
) -> list[str]:
    warnings = []
    if len(asked) < len(stored):
        warnings.append(f"{len(asked):,} of {len(stored):,} examples were asked. max_examples raises that.")
    sizes = Counter(example.label for example in stored if example.label)
    if lone := sum(size == 1 for size in sizes.values()):
        warnings.append(f"Classes with one example: {lone:,}. With it left out, only the name can match.")
    if not built_in:
        warnings.append("A model that was retrained on these examples has seen them. Judge it on a test set.")
    return warnings


def _evaluation(
    index: ProjectIndex,
    request: EvaluationRequest,
    predictions: list[Prediction],
    unknown: list[str],
    warnings: list[str],
) -> Evaluation:
    thresholds = (request.threshold, index.project.threshold, model_threshold(index.model, index.project))
    now = scores.in_force(predictions, next(value for value in thresholds if value is not None))
    curve, confusion, mistakes = (
        scores.curve(predictions),
        scores.confusion(predictions),
        scores.mistakes(predictions),
    )
    ranked_right = sum(prediction.ranked_right for prediction in predictions)
    counted = sum((one.label is not None) + (one.predicted is not None) for one in predictions)
    classes, micro_f1 = scores.class_scores(confusion, predictions), scores.share(2 * ranked_right, counted)
    if index.project.multi_label:
        classes, micro_f1 = scores.label_scores(predictions)
    groups, group_accuracy = scores.group_scores(predictions)
    tested = [one.f1 for one in classes if one.support]
    in_scope = [prediction for prediction in predictions if prediction.label is not None]
    project_curve = scores.curve(predictions, keep_class_thresholds=True)
    is_untested = len(in_scope) == len(predictions)
    suggested = scores.suggestion(
        project_curve, request.precision, LOWEST_UNTESTED if is_untested else LOWEST_ADVISED
    )
    can_scale = request.examples and len(predictions) >= ENOUGH_TO_SCALE
    return Evaluation(
        method="test_set" if request.examples else "cross_validation",
        project=index.project.name,
        model=index.model.id,
        revision=index.project.revision,
        examples=len(predictions),
        out_of_scope=len(predictions) - len(in_scope),
        accuracy=scores.share(ranked_right, len(in_scope)),
        macro_f1=scores.share(sum(tested), len(tested)),
        micro_f1=micro_f1,
        out_of_scope_recall=now.out_of_scope_recall,
        at_threshold=now,
        wanted_precision=request.precision,
        suggested=suggested,
        suggestion_warnings=_suggestion_warnings(suggested, is_untested),
        class_thresholds=sum(entry.stored.threshold is not None for entry in index.classes.values()),
        project_curve=project_curve,
        curve=curve,
        calibration=scores.calibration(predictions),
        suggested_scaling=scores.suggested_scaling(predictions, index.project.scaling) if can_scale else None,
        classes=classes,
        group_accuracy=group_accuracy,
        groups=groups,
        confusion=confusion,
        confused=[cell for cell in confusion if cell.label != cell.predicted][:CONFUSED_PAIRS],
        mistakes=mistakes[:LISTED_MISTAKES],
        mistakes_total=len(mistakes),
        unknown_labels=unknown,
        warnings=warnings,
    )


def _suggestion_warnings(suggested: OperatingPoint | None, is_untested: bool) -> list[str]:
    warnings = []
    if is_untested:
        warnings.append(
            "Nothing out of scope was asked, so real precision will be lower, and no threshold below "
            f"{LOWEST_UNTESTED} is advised. Add out-of-scope examples."
        )
    if suggested and suggested.answered < ENOUGH_ANSWERS:
        warnings.append(f"The advice rests on few answers ({suggested.answered}), so it is rough.")
    return warnings
