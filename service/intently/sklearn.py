"""Intently as a scikit-learn classifier of texts. It needs the extra `sklearn`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from intently.errors import Invalid
from intently.library import Answer, Classifier
from intently.text import clean_name
from intently_models.engine import Retriever

_LEAST_PROBABILITY = 1e-9  # of a class that was not shortlisted, so that a log loss is finite


class IntentClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`fit` stores the examples, and trains nothing. X is texts: a list, an array, or a table of one column.

    `predict` gives the likeliest class. With `out_of_scope_label`, the examples of that label are stored as
    out of scope, and a text whose confidence is below `threshold` gets it. `classifier_` is the `Classifier`.
    """

    def __init__(
        self,
        model: str | None = None,
        *,
        retriever: Retriever = "faiss",
        out_of_scope_label: Any = None,
        threshold: float | None = None,
    ) -> None:
        self.model = model
        self.retriever = retriever
        self.out_of_scope_label = out_of_scope_label
        self.threshold = threshold

    def fit(self, X: Any, y: Any) -> Self:
        if y is None:
            raise ValueError("IntentClassifier requires y to be passed, but the target y is None.")
        texts, y = _texts(X), column_or_1d(y, warn=True)
        check_consistent_length(texts, y)
        y = np.array(y.tolist()) if y.dtype == object and not isinstance(next(iter(y), ""), str) else y
        check_classification_targets(y)
        reject = self.out_of_scope_label
        classes = np.unique(y if reject is None else np.append(y, [reject]))
        if reject is not None and not (
            reject in classes.tolist() and set(y.tolist()) <= set(classes.tolist())
        ):
            raise ValueError(f"out_of_scope_label is {reject!r}, and must be of the same type as the labels.")
        names = _class_names(classes.tolist(), reject)
        examples: dict[str | None, list[str]] = {name: [] for name in names}
        for text, column in zip(texts, np.searchsorted(classes, y), strict=True):
            examples[names[column]].append(text)
        if not (in_scope := {name: own for name, own in examples.items() if name is not None}):
            raise ValueError("Found 0 samples of any class, while a minimum of 1 is required.")
        with _as_value_error():
            self.classifier_ = Classifier(
                in_scope,
                out_of_scope=examples.get(None, ()),
                model=self.model,
                retriever=self.retriever,
                threshold=self.threshold,
            )
        self.classes_, self._columns = classes, {name: column for column, name in enumerate(names)}
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        answers = self._answers(X)
        if None in self._columns:
            columns = np.array([self._columns[answer.label] for answer in answers], int)
        else:
            columns = self._probabilities(answers).argmax(axis=1)
        return np.asarray(self.classes_[columns])

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """A row sums to 1. With no `out_of_scope_label`, it is given that the text has one of the classes."""
        return self._probabilities(self._answers(X))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _answers(self, X: Any) -> list[Answer]:
        check_is_fitted(self)
        with _as_value_error():
            return self.classifier_.classify_batch(_texts(X), top_k=len(self.classes_))

    def _probabilities(self, answers: list[Answer]) -> NDArray[np.float64]:
        table = np.zeros((len(answers), len(self.classes_)))
        for row, answer in zip(table, answers, strict=True):
            for ranked in answer.ranking:
                row[self._columns[ranked.label]] = ranked.confidence
            if None in self._columns:
                row[self._columns[None]] = max(0, 1 - row.sum())
        table += _LEAST_PROBABILITY * (table.sum(axis=1, keepdims=True) + _LEAST_PROBABILITY)
        return np.asarray(table / table.sum(axis=1, keepdims=True))


def _texts(X: Any) -> list[Any]:
    texts = np.asarray(list(X) if isinstance(X, Iterator) else X, dtype=object)
    if texts.ndim != 1 and texts.shape[1:] != (1,):
        shape = f"has the shape {texts.shape}" if texts.ndim else f"is a {type(X).__name__}"
        raise ValueError(f"X {shape}. Pass a list of texts or one column of them, with no vectoriser before.")
    return list(texts.ravel())


def _class_names(labels: list[Any], reject: Any) -> list[str | None]:
    """A label that is a text tells the model about its class. It reads nothing into a numbered name."""
    try:
        names = [clean_name(label) for label in labels if isinstance(label, str)]
    except ValueError:
        names = []
    if len(set(names)) < len(labels):
        names = [f"intent_{column}" for column in range(len(labels))]
    return [None if label == reject else name for label, name in zip(labels, names, strict=True)]


@contextmanager
def _as_value_error() -> Iterator[None]:
    try:
        yield
    except Invalid as error:
        raise ValueError(error.detail) from error
