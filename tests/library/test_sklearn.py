import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from intently.sklearn import IntentClassifier
from tests.support.bank import BANK

X = [text for texts in BANK.values() for text in texts]
Y = [name for name, texts in BANK.items() for _ in texts]
NUMBERS = np.unique(Y, return_inverse=True)[1]


@pytest.fixture(scope="module")
def fitted():
    """Keeps the model loaded."""
    return IntentClassifier().fit(X, Y)


@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_valid_tag_types",
        "check_no_attributes_set_in_init",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
        "check_mixin_order",
        "check_estimators_unfitted",
        "check_requires_y_none",
    ],
)
def test_the_estimator_checks_that_fit_no_numbers(check):
    getattr(estimator_checks, check)("IntentClassifier", IntentClassifier())


@pytest.mark.parametrize(
    ("texts", "labels"),
    [
        (np.array(X), NUMBERS * 10 - 10),
        (pd.Series(X, index=range(100, 100 + len(X))), pd.Series(Y, dtype="category")),
        (pd.DataFrame({"text": X}), NUMBERS == 0),
        (tuple(X), pd.Series(NUMBERS, dtype=object)),
        (X, [" " * number for number in NUMBERS]),
    ],
    ids=["integers", "categories", "booleans", "objects", "no names"],
)
def test_labels_come_back_as_they_were_given(fitted, texts, labels):
    estimator = IntentClassifier().fit(texts, labels)
    probabilities = estimator.predict_proba(texts)
    assert estimator.predict(texts).tolist() == list(labels)
    assert estimator.classes_[probabilities.argmax(axis=1)].tolist() == list(labels)
    assert np.allclose(probabilities.sum(axis=1), 1)


def test_pipelines_searches_and_copies(fitted):
    pipeline = make_pipeline(make_column_transformer(("passthrough", ["text"])), IntentClassifier())
    assert cross_val_score(pipeline, pd.DataFrame({"id": 1, "text": X}), Y, cv=2).mean() > 0.7
    search = GridSearchCV(IntentClassifier(), {"retriever": ["faiss", "bm25"]}, cv=2, scoring="neg_log_loss")
    assert np.isfinite(search.fit(X, NUMBERS).best_score_)
    assert np.array_equal(
        pickle.loads(pickle.dumps(fitted)).predict_proba(X[:3]), fitted.predict_proba(X[:3])
    )
    with pytest.raises(NotFittedError):
        clone(fitted).predict(X)


def test_a_label_for_what_is_out_of_scope(fitted):
    estimator = IntentClassifier(out_of_scope_label=-1).fit([*X, "tell me a joke"], [*NUMBERS, -1])
    assert estimator.predict([X[0], "tell me a joke"]).tolist() == [NUMBERS[0], -1]
    assert estimator.predict_proba(["tell me a joke"]).argmax() == 0
    with pytest.raises(ValueError, match="same type"):
        IntentClassifier(out_of_scope_label="none").fit(X, NUMBERS)


@pytest.mark.parametrize(
    ("texts", "labels", "words"),
    [
        (np.zeros((2, 3)), [0, 1], "one column"),
        (["a", float("nan")], [0, 1], "not float"),
        (["a", "b"], [0.5, 1.5], "continuous"),
        (["a", "b"], [0], "inconsistent"),
        ([], [], "0 sample"),
    ],
)
def test_bad_input(texts, labels, words):
    with pytest.raises(ValueError, match=words):
        IntentClassifier().fit(texts, labels)
