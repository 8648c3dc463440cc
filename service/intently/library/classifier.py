import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import fields
from pathlib import Path
from typing import Any, Self, TypedDict, Unpack

from intently.errors import Invalid
from intently.formats import Dataset, DatasetClass, ReadOptions
from intently.library.arguments import checked, listed
from intently.library.files import read_file, write_file
from intently.library.models import load_model
from intently.library.project import MemoryProject
from intently.schemas.classes import NewClass
from intently.schemas.classify import Query, QueryOptions, SentText
from intently.schemas.common import ClassName, Input, Texts
from intently.schemas.projects import ProjectPatch
from intently.settings import Settings
from intently.spans import with_spans_as_sent
from intently.text import check_lengths, normalize
from intently_models.engine import Answer, Engine, ProjectState, Retriever

StrPath = str | os.PathLike[str]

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


class _Batch(QueryOptions):
    texts: list[SentText]


class _Examples(Input):
    label: ClassName | None
    texts: Texts


class Classifier:
    """Gives a server's answers in your own process. Any number of threads may query and change it.

    `classes` maps each name to its examples. `model` is a built-in model's name, a folder or an archive.
    Whatever it refuses raises an `IntentlyError`, and changes nothing.
    """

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
        self = cls.__new__(cls)
        self._settings = _read_settings(model)
        dataset = read_file(Path(path), options, self._settings)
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

    def classify(self, text: str, **options: Unpack[ClassifyOptions]) -> Answer:
        """Name the class of a text, or say why there is none."""
        query = checked(Query, text=text, **_with_lists(options))
        return self._answer([query.text], query)[0]

    def classify_batch(self, texts: Iterable[str], **options: Unpack[ClassifyOptions]) -> list[Answer]:
        """Any number of texts. Each gets the answer that it would get alone."""
        batch = checked(_Batch, texts=listed(texts), **_with_lists(options))
        return self._answer(batch.texts, batch)

    def add_class(
        self,
        name: str,
        examples: Iterable[str] = (),
        *,
        description: str | None = None,
        threshold: float | None = None,
        metadata: Any = None,
        replace: bool = False,
    ) -> None:
        """The next query can match it. A name that is taken is refused, unless `replace` is set."""
        entry = self._checked_class(
            name, examples, description=description, threshold=threshold, metadata=metadata
        )
        self._project.put([entry], [], overwrite=replace)

    def remove_class(self, name: str) -> None:
        self._project.remove_class(checked(NewClass, name=name).name)

    def add_examples(self, label: str | None, texts: Iterable[str]) -> None:
        """To a class that exists. With the label None, they are out of scope."""
        label, texts = self._checked_examples(label, texts)
        if label is None:
            self._project.put([], texts, overwrite=False)
        else:
            self._project.add_examples(label, texts)

    def remove_examples(self, label: str | None, texts: Iterable[str]) -> None:
        """Texts that the class does not hold are ignored."""
        self._project.remove_examples(*self._checked_examples(label, texts))

    def save(self, path: StrPath) -> None:
        """As a full JSON export, unless the name ends in .csv, .jsonl or .yml. The model is not in it."""
        write_file(Path(path), self._dataset())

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
        known = self._project_settings.keys() & [field.name for field in fields(ProjectState)]
        state = ProjectState(**{name: self._project_settings[name] for name in known})
        self._engine = Engine(self._settings.shortlist_size, self._settings.support_size)
        self._project = MemoryProject(load_model(self._settings), state)
        self._project.put(dataset.classes, dataset.out_of_scope, overwrite=False)

    def _dataset(self) -> Dataset:
        return Dataset(*self._project.contents(), self._project_settings)

    def _answer(self, sent: Sequence[str], given: QueryOptions) -> list[Answer]:
        texts = [normalize(text) for text in sent]
        check_lengths(texts, self._settings.max_text_length)
        index, options = self._project.index, given.for_engine()
        answers = [
            _with_own_metadata(outcome.answer)
            for start in range(0, len(texts), _TEXTS_PER_CALL)
            for outcome in self._engine.classify(index, options, texts[start : start + _TEXTS_PER_CALL])
        ]
        return list(map(with_spans_as_sent, answers, sent, texts))

    def _checked_class(self, name: str, examples: Iterable[str], **settings: Any) -> DatasetClass:
        entry = checked(NewClass, f"The class {name!r}, ", name=name, examples=listed(examples), **settings)
        check_lengths([*entry.examples, entry.description or ""], self._settings.max_text_length)
        return DatasetClass(**dict(entry))

    def _checked_examples(self, label: str | None, texts: Iterable[str]) -> tuple[str | None, list[str]]:
        examples = checked(_Examples, label=label, texts=listed(texts))
        check_lengths(examples.texts, self._settings.max_text_length)
        return examples.label, examples.texts


def _read_settings(model: StrPath | None) -> Settings:
    # The port is given because Kubernetes sets INTENTLY_PORT to a URL beside any service of that name.
    chosen = {} if model is None else {"model": os.fspath(model)}
    return checked(Settings, "The setting ", port=0, **chosen)


def _with_lists(options: ClassifyOptions) -> dict[str, Any]:
    return {name: listed(value) if name == "candidates" else value for name, value in options.items()}


def _with_own_metadata(answer: Answer) -> Answer:
    """So that a caller who changes it does not change the class."""
    for holder in (answer, *(answer.intents or ())):
        if holder.metadata is not None:
            holder.metadata = deepcopy(holder.metadata)
    return answer


def _restored(settings: Settings, dataset: Dataset) -> Classifier:
    classifier = Classifier.__new__(Classifier)
    classifier._settings = settings
    classifier._start(dataset)
    return classifier
