import asyncio
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from email.message import Message
from pathlib import Path
from typing import Any, Self, TypedDict, Unpack

from pydantic_core import to_json

from intently.errors import Invalid
from intently.formats import Dataset, DatasetClass, ReadOptions
from intently.library.analysis import conflicts_in, intents_in
from intently.library.arguments import checked, labelled_rows, listed
from intently.library.files import read_file, write_file
from intently.library.models import is_built_in, load_model, portable_name
from intently.library.project import MemoryProject
from intently.library.results import Answer, Evaluation
from intently.quality.calibration import as_written, calibrate, settings_of
from intently.quality.evaluation import evaluate
from intently.query_forms import SentQuery, read_listed_query, read_query
from intently.schemas.classes import Example, NewClass
from intently.schemas.classify import QueryOptions
from intently.schemas.common import ClassName, Input, Texts
from intently.schemas.conflicts import CHECKED_EXAMPLES, Conflicts
from intently.schemas.evaluation import Calibrated, CalibrationRequest, EvaluationRequest
from intently.schemas.projects import ANSWER_SETTINGS, Guarantee, ProjectPatch
from intently.schemas.queries import DiscoverRequest, Discovery
from intently.settings import Settings
from intently.text import check_lengths
from intently_models import engine
from intently_models.artifact.folder import successor
from intently_models.engine import Engine, Options, Outcome, ProjectIndex, ProjectState, Query, Retriever

StrPath = str | os.PathLike[str]
# A text, `{text, subject}`, chat messages in OpenAI's shape, or a mail.
QueryForm = str | Mapping[str, Any] | Sequence[Any] | Message | bytes

_TEXTS_PER_CALL = 256  # of the engine, which holds all their encodings at once


class ClassifyOptions(TypedDict, total=False):
    """Those of `POST /classify`."""

    top_k: int
    threshold: float | None
    retriever: Retriever | None
    candidates: Iterable[str] | None
    explain: bool
    multi: bool


class ProjectSettings(TypedDict, total=False):
    """Those of a project that change an answer."""

    threshold: float | None
    retriever: Retriever
    multi_label: bool
    confidence_slope: float
    confidence_intercept: float
    out_of_scope_share: float | None


class _Batch(QueryOptions):
    texts: list[Any]


class _Examples(Input):
    label: ClassName | None
    texts: Texts


class Classifier:
    """Gives a server's answers in your own process. Any number of threads may query and change it.

    `classes` maps each name to its examples. `model` is a built-in model's name, a folder or an archive.
    Whatever it refuses raises an `IntentlyError`, and changes nothing.
    """

    _project: MemoryProject
    _guarantee: Guarantee | None = None

    def __init__(
        self,
        classes: Mapping[str, Iterable[str]] | None = None,
        *,
        out_of_scope: Iterable[str] = (),
        model: StrPath | None = None,
        **settings: Unpack[ProjectSettings],
    ) -> None:
        if not isinstance(classes, Mapping | None):
            raise Invalid(
                f"classes is a {type(classes).__name__}, and should map each name to a list of examples. "
                "To read a file, call Classifier.load."
            )
        self._settings = _read_settings(model)
        entries = [self._checked_class(name, examples) for name, examples in (classes or {}).items()]
        self._start(Dataset(entries, self._checked_examples(None, out_of_scope)[1], dict(settings)))

    @classmethod
    def load(
        cls,
        path: StrPath,
        *,
        model: StrPath | None = None,
        options: ReadOptions | None = None,
        **settings: Unpack[ProjectSettings],
    ) -> Self:
        """From a full JSON export, or any file or folder that a server imports. `settings` beat its own."""
        dataset = read_file(Path(path), options, _read_settings(model))
        try:
            return cls._of(dataset, model or successor(dataset.model or "") or dataset.model, settings)
        except Invalid as error:
            if model or not dataset.model or error.code != "bad_model":
                raise
            hint = f"{path} was saved with the model {dataset.model}. To use another, pass `model`."
            raise Invalid(f"{error.detail} {hint}", code=error.code) from error

    @classmethod
    def from_tools(
        cls, tools: Any, *, model: StrPath | None = None, **settings: Unpack[ProjectSettings]
    ) -> Self:
        """A class for each tool of a list in MCP's, OpenAI's or Anthropic's shape."""
        try:
            data = to_json(tools, by_alias=True, exclude_none=True)
        except ValueError as error:
            raise Invalid(f"tools: they should be JSON, or pydantic models: {error}.") from None
        return cls._of(read_file(data, ReadOptions(format="tools"), _read_settings(model)), model, settings)

    @classmethod
    def _of(cls, dataset: Dataset, model: StrPath | None, settings: ProjectSettings) -> Self:
        self = cls.__new__(cls)
        self._settings = _read_settings(model)
        dataset.settings = {**(dataset.settings or {}), **settings}
        self._start(dataset)
        return self

    @property
    def model(self) -> str:
        """The id that answers name the model by."""
        return self._project.index.model.id

    @property
    def classes(self) -> list[str]:
        """The names, oldest first."""
        return self._project.names()

    @property
    def guarantee(self) -> Guarantee | None:
        """Of the last `calibrate`. A saved classifier keeps its threshold, but not this."""
        held, revision = self._guarantee, self._project.index.project.revision
        return held and held.model_copy(update={"stale": held.revision != revision})

    def classify(
        self, text: QueryForm, *, subject: str | None = None, **options: Unpack[ClassifyOptions]
    ) -> Answer:
        """Name the class of a text, a conversation or a mail, or say why there is none."""
        given = checked(QueryOptions, **_with_lists(options))
        item = text if subject is None else {"text": text, "subject": subject}
        return self._answer([read_query(item, self._settings.max_text_length)], given)[0]

    async def aclassify(
        self, text: QueryForm, *, subject: str | None = None, **options: Unpack[ClassifyOptions]
    ) -> Answer:
        """As `classify`, on another thread, so that the event loop goes on."""
        return await asyncio.to_thread(lambda: self.classify(text, subject=subject, **options))

    def classify_batch(self, texts: Iterable[QueryForm], **options: Unpack[ClassifyOptions]) -> list[Answer]:
        """Any number of texts. Each gets the answer that it would get alone."""
        batch = checked(_Batch, texts=listed(texts), **_with_lists(options))
        limit = self._settings.max_text_length
        sent = [read_listed_query(item, limit, "texts", place) for place, item in enumerate(batch.texts)]
        return self._answer(sent, batch)

    def evaluate(self, rows: Any = None, **options: Any) -> Evaluation:
        """On pairs of a text and its label, or on mappings or a data frame with `text` and `label`.

        With no rows, the stored examples are cross-validated. The options are those of `POST /evaluate`.
        """
        request = checked(EvaluationRequest, examples=labelled_rows(rows), **options)
        if request.model or request.revision is not None:
            raise Invalid(
                "A classifier has one model and keeps no history: leave out `model` and `revision`."
            )
        index, limit = self._project.frozen_index(), self._settings.max_text_length
        run = evaluate(index, request, self._outcomes, is_built_in(self.model), limit)
        return Evaluation(**dict(run.evaluation))

    def calibrate(self, rows: Any, *, precision: float = 0.95, dry_run: bool = False) -> Calibrated:
        """Fit confidence, and set the threshold that answers most while it keeps that precision.

        `rows` are a random sample of live queries, in any shape that `evaluate` takes.
        """
        request = checked(CalibrationRequest, examples=labelled_rows(rows), precision=precision)
        result = calibrate(
            self._project.frozen_index(), request, self._outcomes, self._settings.max_text_length
        )
        if dry_run:
            return result
        result = as_written(result, self._project.configure(settings_of(result), result.revision))
        self._project_settings |= settings_of(result)
        self._guarantee = result.guarantee
        return result

    def conflicts(self, max_examples: int = CHECKED_EXAMPLES) -> Conflicts:
        """Examples that have two labels or the wrong one, and classes that overlap or are too small."""
        return conflicts_in(self._project.frozen_index(), self._settings.shortlist_size, max_examples)

    def discover(
        self, texts: Iterable[str], groups: int | None = None, *, limit: int | None = None
    ) -> Discovery:
        """Find the intents among texts that have no labels. A query's `id` is its first place in `texts`."""
        request = checked(DiscoverRequest, groups=groups, limit=limit)
        clean = self._checked_examples(None, texts)[1]
        return intents_in(clean, self._project.frozen_index(), self._outcomes, request)

    def add_class(
        self, name: str, examples: Iterable[str] = (), *, replace: bool = False, **fields: Any
    ) -> list[Example]:
        """The next query can match it. A name that is taken is refused, unless `replace` is set.

        `fields` are those of `POST /classes`, such as `description`, `group` and `patterns`.
        Returns the examples of other labels that have the words of one of these.
        """
        entry = self._checked_class(name, examples, **fields)
        self._project.put([entry], [], overwrite=replace)
        return self._project.elsewhere(entry.name, entry.examples)

    def remove_class(self, name: str) -> None:
        self._project.remove_class(checked(NewClass, name=name).name)

    def add_examples(self, label: str | None, texts: Iterable[str]) -> list[Example]:
        """To a class that exists. With the label None, they are out of scope. Returns as `add_class` does."""
        label, texts = self._checked_examples(label, texts)
        if label is None:
            self._project.put([], texts, overwrite=False)
        else:
            self._project.add_examples(label, texts)
        return self._project.elsewhere(label, texts)

    def remove_examples(self, label: str | None, texts: Iterable[str]) -> None:
        """Texts that the class does not hold are ignored."""
        self._project.remove_examples(*self._checked_examples(label, texts))

    def save(self, path: StrPath, *, examples_only: bool = False) -> None:
        """As a full JSON export that names its model, unless the name ends in .csv, .jsonl or .yml.

        Those hold only classes and examples. If there is more, they are refused without `examples_only`.
        """
        write_file(Path(path), self._dataset(), _read_settings(None).model, examples_only)

    def __repr__(self) -> str:
        return f"<Classifier of {len(self._project.index.classes):,} classes, model {self.model}>"

    def __reduce__(self) -> tuple[Callable[..., "Classifier"], tuple[Settings, Dataset]]:
        """Another process loads the model, and encodes the examples, for itself."""
        return _restored, (
            self._settings.model_copy(update={"api_key": None, "database_url": ""}),
            self._dataset(),
        )

    def _start(self, dataset: Dataset) -> None:
        self._project_settings = checked(ProjectPatch, **dataset.settings or {}).model_dump(
            exclude_unset=True
        )
        known = self._project_settings.keys() & ANSWER_SETTINGS
        state = ProjectState(**{name: self._project_settings[name] for name in known})
        self._engine = Engine(self._settings.shortlist_size, self._settings.support_size)
        self._project = MemoryProject(load_model(self._settings), state)
        self._project.put(dataset.classes, dataset.out_of_scope, overwrite=False)

    def _dataset(self) -> Dataset:
        return Dataset(*self._project.contents(), self._project_settings, model=self._settings.model)

    def _answer(self, sent: Sequence[SentQuery], given: QueryOptions) -> list[Answer]:
        outcomes = self._outcomes(self._project.index, [item.query for item in sent], given.for_engine())
        return [
            _for_caller(item.restore(outcome.answer)) for outcome, item in zip(outcomes, sent, strict=True)
        ]

    def _outcomes(
        self, index: ProjectIndex, queries: Sequence[str | Query], options: Options
    ) -> list[Outcome]:
        return [
            outcome
            for start in range(0, len(queries), _TEXTS_PER_CALL)
            for outcome in self._engine.classify(index, options, queries[start : start + _TEXTS_PER_CALL])
        ]

    def _checked_class(self, name: str, examples: Iterable[str], **fields: Any) -> DatasetClass:
        fields = {key: value if key == "metadata" else listed(value) for key, value in fields.items()}
        entry = checked(NewClass, f"The class {name!r}, ", name=name, examples=listed(examples), **fields)
        check_lengths([*entry.examples, entry.description or ""], self._settings.max_text_length)
        return DatasetClass(**dict(entry))

    def _checked_examples(self, label: str | None, texts: Iterable[str]) -> tuple[str | None, list[str]]:
        examples = checked(_Examples, label=label, texts=listed(texts))
        check_lengths(examples.texts, self._settings.max_text_length)
        return examples.label, examples.texts


def _read_settings(model: StrPath | None) -> Settings:
    # The port is given because Kubernetes sets INTENTLY_PORT to a URL beside any service of that name.
    chosen = {} if model is None else {"model": os.fspath(model)}
    settings = checked(Settings, "The setting ", port=0, **chosen)
    return settings.model_copy(update={"model": portable_name(settings.model)})


def _with_lists(options: ClassifyOptions) -> dict[str, Any]:
    return {name: listed(value) if name == "candidates" else value for name, value in options.items()}


def _for_caller(answer: engine.Answer) -> Answer:
    """With metadata of its own, so that a caller who changes that does not change the class."""
    for holder in (answer, *(answer.intents or ())):
        if holder.metadata is not None:
            holder.metadata = deepcopy(holder.metadata)
    return Answer.model_construct(**vars(answer))


def _restored(settings: Settings, dataset: Dataset) -> Classifier:
    classifier = Classifier.__new__(Classifier)
    classifier._settings = settings
    classifier._start(dataset)
    return classifier
