"""Asks a project questions whose answers are known, along the way that a real query takes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from intently.catalog.projects import Projects
from intently.errors import Invalid
from intently.quality import scores
from intently.quality.examples import LabelledExample, by_wording, sample, stored_examples, wording
from intently.quality.scores import Prediction
from intently.registry.encoding_store import Progress
from intently.registry.loader import ModelLoader
from intently.schemas.evaluation import Evaluation, EvaluationRequest, LabelledText
from intently.serving.indexes import Indexes
from intently.serving.queries import QueryService
from intently.settings import Settings
from intently.store import models as stored_models
from intently.store.database import Database, chunks
from intently.text import check_lengths
from intently_models.engine import Options
from intently_models.engine.index import ProjectIndex

LISTED_MISTAKES = 1000
CONFUSED_PAIRS = 20

Question = LabelledExample | LabelledText
Round = tuple[ProjectIndex, Sequence[Question]]


@dataclass(frozen=True)
class EvaluationRun:
    evaluation: Evaluation
    predictions: list[Prediction]  # in the same order under any model


class Evaluator:
    def __init__(
        self,
        database: Database,
        projects: Projects,
        models: ModelLoader,
        indexes: Indexes,
        queries: QueryService,
        settings: Settings,
    ) -> None:
        self._database = database
        self._projects = projects
        self._models = models
        self._indexes = indexes
        self._queries = queries
        self._settings = settings

    def run(self, name: str, request: EvaluationRequest, progress: Progress | None = None) -> EvaluationRun:
        check_lengths((one.text for one in request.examples or ()), self._settings.max_text_length)
        index = self._frozen_index(name, request.model)
        if not index.classes:
            raise Invalid(
                f"The project {name!r} has no classes to evaluate. Import or add some first.",
                code="no_classes",
            )
        stored = stored_examples(index)
        rounds: Iterator[Round]
        if request.examples:
            total, rounds = len(request.examples), iter([(index, request.examples)])
            warnings = _test_set_warnings(index, stored, request.examples)
        else:
            asked = sample(stored, request.max_examples, request.seed)
            if not asked:
                raise Invalid(
                    "The project has no examples to cross-validate. Add some, or send a test set.",
                    code="no_examples",
                )
            total, rounds = len(asked), _folds(index, stored, asked, request.folds)
            warnings = _cross_validation_warnings(stored, asked, index.model.id in self._models.built_in)

        options = Options(top_k=1, threshold=request.threshold, retriever=request.retriever)
        predictions: list[Prediction] = []
        for held, questions in rounds:
            for chunk in chunks(questions, 200):
                predictions += self._ask(held, chunk, options)
                if progress:
                    progress(len(predictions), total)
        return EvaluationRun(_evaluation(index, request, predictions, warnings), predictions)

    def _frozen_index(self, name: str, model_id: str | None) -> ProjectIndex:
        """A copy that later writes do not reach."""
        if model_id is None or model_id == self._models.id_of(self._projects.row(name)):
            return self._indexes.current(name).index.without(())
        project, contents = self._projects.contents(name)
        with self._database.read() as connection:
            is_stored = stored_models.is_available(connection, model_id, project.id)
        if not is_stored and model_id not in self._models.built_in:
            raise stored_models.missing(model_id)
        return self._indexes.build(project, contents, self._models.load(model_id))

    def _ask(self, index: ProjectIndex, questions: Sequence[Question], options: Options) -> list[Prediction]:
        outcomes = self._queries.run(index, [question.text for question in questions], options)
        return [
            Prediction(
                id=question.id if isinstance(question, LabelledExample) else None,
                text=question.text,
                label=question.label,
                first=outcome.answer.ranking[0].label,
                confidence=outcome.answer.confidence,
                answered=outcome.answer.label is not None,
            )
            for question, outcome in zip(questions, outcomes, strict=True)
        ]


def _folds(
    index: ProjectIndex, stored: list[LabelledExample], asked: list[LabelledExample], count: int
) -> Iterator[Round]:
    """A stored text wins when it is asked, so every copy of a question leaves with it, from any class."""
    copies = by_wording(stored)
    groups = list(by_wording(asked).values())
    for fold in range(min(count, len(groups))):
        held_out = groups[fold::count]
        left_out = [copy.id for group in held_out for copy in copies[wording(group[0].text)]]
        yield index.without(left_out), [example for group in held_out for example in group]


def _test_set_warnings(
    index: ProjectIndex, stored: list[LabelledExample], examples: list[LabelledText]
) -> list[str]:
    warnings = []
    unknown = sorted({one.label for one in examples if one.label} - index.ids_by_name.keys())
    if unknown:
        warnings.append(
            f"Labels of the test set that are no class here, and count as wrong: {len(unknown):,}, "
            f"such as {unknown[0]!r}."
        )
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
    index: ProjectIndex, request: EvaluationRequest, predictions: list[Prediction], warnings: list[str]
) -> Evaluation:
    thresholds = (request.threshold, index.project.threshold, index.model.runtime.manifest.threshold)
    now = scores.in_force(predictions, next(value for value in thresholds if value is not None))
    curve, confusion, mistakes = (
        scores.curve(predictions),
        scores.confusion(predictions),
        scores.mistakes(predictions),
    )
    classes = scores.class_scores(confusion)
    tested = [one.f1 for one in classes if one.support]
    in_scope = [prediction for prediction in predictions if prediction.label is not None]
    precise = (one for one in curve if one.precision is not None and one.precision >= request.precision)
    return Evaluation(
        method="test_set" if request.examples else "cross_validation",
        project=index.project.name,
        model=index.model.id,
        revision=index.project.revision,
        examples=len(predictions),
        out_of_scope=len(predictions) - len(in_scope),
        accuracy=scores.share(sum(prediction.ranked_right for prediction in in_scope), len(in_scope)),
        macro_f1=scores.share(sum(tested), len(tested)),
        out_of_scope_recall=now.out_of_scope_recall,
        at_threshold=now,
        wanted_precision=request.precision,
        suggested=next(precise, None),
        curve=curve,
        calibration=scores.calibration(predictions),
        classes=classes,
        confusion=confusion,
        confused=[cell for cell in confusion if cell.label != cell.predicted][:CONFUSED_PAIRS],
        mistakes=mistakes[:LISTED_MISTAKES],
        mistakes_total=len(mistakes),
        warnings=warnings,
    )
