"""The ridge and its fit, against the formulas written out plainly."""

from collections import Counter

import numpy as np
import pytest
import torch

from intently_models.artifact.manifest import RidgeSpec
from intently_models.scoring import ridge
from intently_models.scoring.fit import USUAL_ABSENT, fit, log_share
from intently_models.scoring.regression import Labels, Regression
from intently_models.scoring.texts import Similarities, TextFeatures, Texts
from intently_models.tags import N_TAG
from intently_models.text.terms import count_terms

TEXTS = [
    "lost card",
    "my card is lost lost",
    "card stolen",
    "where is my parcel",
    "parcel late",
    "parcel",
    "a",
]
TARGETS = np.eye(3, dtype="f")[[0, 0, 0, 1, 1, 1, 2]]
SPEC = RidgeSpec()


def unit(rows):
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype("f")


def features(texts, first=None, second=None):
    random, terms, ones = (
        np.random.default_rng(len(texts)),
        list(map(count_terms, texts)),
        np.ones(len(texts), "f"),
    )
    first, second = (
        unit(random.normal(1, 1, (len(texts), 8)) if own is None else own) for own in (first, second)
    )
    sizes = np.array(list(map(len, terms)))
    return TextFeatures(
        first, second, np.concatenate(terms), sizes, ones, ones, np.zeros((len(texts), N_TAG), "f")
    )


def tf_idf(texts, stored):
    def grams(text):
        padded = [f" {word} " for word in text.split()]
        return Counter(word[start : start + 4] for word in padded for start in range(max(1, len(word) - 3)))

    vocabulary = sorted({gram for text in [*texts, *stored] for gram in grams(text)})
    idf = [
        1 + np.log((1 + len(stored)) / (1 + sum(gram in grams(one) for one in stored))) for gram in vocabulary
    ]
    counts = np.array([[grams(text)[gram] for gram in vocabulary] for text in texts])
    return unit((counts > 0) * (1 + np.log(counts.clip(1))) * idf)


def test_terms_are_compared_by_tf_idf_among_the_stored_texts():
    queries, texts = ["lost my parcel", "zzz", "card card"], Texts(features(TEXTS))
    rows = tf_idf([*queries, *TEXTS], TEXTS)
    expected = rows @ rows[len(queries) :].T
    assert texts.against(features(queries)).terms == pytest.approx(expected[: len(queries)], abs=1e-5)
    assert texts.among_themselves().terms == pytest.approx(expected[len(queries) :], abs=1e-5)


@pytest.mark.parametrize("reused", [True, False])
def test_scores_are_kernel_ridge_regression_around_the_names(reused):
    stored, query = features(TEXTS), features(["my lost parcel"])
    is_name = np.isin(TEXTS, ["lost card", "parcel"])
    vectors, seconds = (np.vstack([query[part], stored[part]]).astype(float) for part in (0, 1))
    cosines = (1 - SPEC.second_weight) * vectors @ vectors.T + SPEC.second_weight * seconds @ seconds.T
    terms = tf_idf(["my lost parcel", *TEXTS], TEXTS)
    kernel = (1 - SPEC.spelling_weight) * np.exp(
        SPEC.sharpness * (cosines - 1)
    ) + SPEC.spelling_weight * terms @ terms.T
    named = cosines[:, 1:][:, is_name]
    means = SPEC.name_weight * np.pad(named - named.mean(1, keepdims=True), ((0, 0), (0, 1)))
    weights = np.linalg.solve(kernel[1:, 1:] + SPEC.ridge * np.eye(len(TEXTS)), TARGETS - means[1:])
    scores = (
        Regression(Texts(stored).among_themselves(), Labels(TARGETS, is_name), SPEC, reused=reused)
        .predict(Texts(stored).against(query))
        .scores
    )
    assert scores[0] == pytest.approx(means[0] + kernel[0, 1:] @ weights, abs=1e-4)


def test_mixing_in_another_encoder_equals_joining_its_vectors_to_the_others():
    stored, other = features(TEXTS), unit(np.random.default_rng(1).normal(size=(len(TEXTS), 5)))
    joined = (np.hstack([0.6**0.5 * own, 0.4**0.5 * other]) for own in (stored.vectors, stored.seconds))
    mixed = Texts(stored).among_themselves().mixed_with(other @ other.T, 0.4)
    wanted = Texts(features(TEXTS, *joined)).among_themselves()
    assert mixed.kernel(SPEC) == pytest.approx(wanted.kernel(SPEC), abs=1e-5)


@pytest.mark.parametrize("xp", [np, torch])
def test_the_closed_form_of_leaving_one_out_equals_solving_without_it(xp):
    vectors, targets = xp.asarray(features(TEXTS).vectors), xp.asarray(TARGETS)
    cosines = vectors @ vectors.T
    left_out = ridge.leave_one_out(ridge.invert(ridge.vector_kernel(cosines, SPEC, xp), SPEC, xp), targets)
    without_first = ridge.predict(cosines[:1, 1:], cosines[1:, 1:], targets[1:], SPEC, xp)
    np.testing.assert_allclose(left_out[:1], without_first, atol=1e-4)


def test_an_absent_class_looks_as_it_does_to_a_ridge_that_is_solved_without_it():
    stored, no_names = features(TEXTS), np.zeros(len(TEXTS), bool)
    spec, _, figures = fit(stored, Labels(TARGETS, no_names), SPEC, overlapping=False)
    among = Texts(stored).among_themselves()

    def between(rows, columns):
        known = stored.known_share[rows], stored.known_share[columns]
        return Similarities(*(matrix[np.ix_(rows, columns)] for matrix in among[:3]), known)

    expected, shares = [USUAL_ABSENT], [1]
    for absent in TARGETS.T > 0:
        others = Regression(between(~absent, ~absent), Labels(TARGETS[~absent], no_names[~absent]), spec)
        prediction = others.predict(between(absent, ~absent))
        expected.append((prediction.scores.max(1).mean(), log_share(prediction.explained).mean()))
        shares.append((~absent).mean())
    given = figures["absent score"], figures["absent explained"]
    assert given == pytest.approx(np.average(expected, 0, shares), abs=1e-3)


def fitted(telling, noise=0.5, shots=12):
    """Six classes that only one of the three things tells apart."""
    random, labels = np.random.default_rng(0), np.arange(6).repeat(shots)
    centres = random.normal(size=(6, 16))
    first, second = (
        random.normal(size=(len(labels), 16)) * (noise if name == telling else 1)
        + centres[labels] * (name == telling)
        for name in ("first", "second")
    )
    words = [["".join(random.choice(list("abcdefgh"), 6)) for _ in range(3)] for _ in labels]
    texts = [
        " ".join([*own, f"w{label}x{label}" * (telling == "terms")])
        for own, label in zip(words, labels, strict=True)
    ]
    stored = Labels(np.eye(6, dtype="f")[labels], np.zeros(len(labels), bool))
    return fit(features(texts, first, second), stored, SPEC, overlapping=False).spec


def test_the_fit_gives_weight_to_what_tells_the_classes_apart():
    first, second, terms = map(fitted, ["first", "second", "terms"])
    assert first.second_weight < 0.25 and second.second_weight > 0.5
    assert terms.spelling_weight > 1.5 * first.spelling_weight


def test_the_fit_is_less_sure_of_classes_that_overlap():
    assert fitted("first", noise=4).scale < 0.8 * fitted("first", noise=0.8).scale


def test_with_one_example_a_class_the_fit_keeps_the_defaults():
    assert dict(fitted("second", shots=1)) == pytest.approx(dict(SPEC), rel=0.25)
