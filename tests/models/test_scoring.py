from random import Random

import numpy as np
import pytest
import torch
from torch.nn.functional import normalize

from intently_models import prior
from intently_models.encoding import stack_heads
from intently_models.manifest import PriorSpec
from intently_models.network import Network
from intently_models.runtime import Candidate, descriptors
from intently_models.training.ridge import leave_one_out_scores, prior_scores
from tests.support.tiny import tiny_task


@pytest.fixture(scope="module")
def shortlist(runtime):
    return [
        Candidate(runtime.encode(texts[: 1 + place % 3]), runtime.encode([name][: place % 2]))
        for place, (name, texts) in enumerate(tiny_task().items())
    ]


def test_the_order_of_classes_and_examples_changes_no_score(runtime, shortlist):
    (query,) = runtime.encode(["help with my debit card"])
    expected = runtime.score(query, shortlist)
    order = Random(0).sample(range(len(shortlist)), len(shortlist))
    scores = runtime.score(
        query, [Candidate(shortlist[n].examples[::-1], shortlist[n].descriptors) for n in order]
    )
    for name in ("prior", "matcher", "confidence"):
        np.testing.assert_allclose(getattr(scores, name), getattr(expected, name)[order], atol=1e-4)


def test_the_prior_is_kernel_ridge_regression(runtime, shortlist):
    (query,) = runtime.encode(["wake me with a song"])
    spec = runtime.manifest.prior
    groups = [[*one.examples, *one.descriptors] for one in shortlist]
    features = prior.features(stack_heads([query, *(text for group in groups for text in group)]), spec)
    one_hot = np.eye(len(groups)).repeat(list(map(len, groups)), 0)
    kernel = np.exp(spec.sharpness * (features.astype(float) @ features.T - 1))
    expected = kernel[0, 1:] @ np.linalg.inv(kernel[1:, 1:] + spec.ridge * np.eye(len(one_hot))) @ one_hot
    np.testing.assert_allclose(runtime.score(query, shortlist).prior, expected, atol=1e-4)

    vectors, labels = torch.tensor(features[1:]), torch.tensor(one_hot).float()
    left_out = prior_scores(vectors[:1], vectors[1:], labels[1:], spec)
    torch.testing.assert_close(leave_one_out_scores(vectors, labels, spec)[:1], left_out, atol=1e-4, rtol=0)


def test_the_pull_moves_each_text_towards_its_own_class():
    torch.manual_seed(0)
    vectors, sizes = normalize(torch.randn(10, 6) + 1, dim=1), np.array([4, 1, 2, 2])
    spec = PriorSpec(sharpness=3, centre_pull=0.4)
    classes = vectors[1:].split(sizes.tolist())
    moved = torch.cat([normalize(own + 0.4 * normalize(own.sum(0), dim=0), dim=1) for own in classes])
    one_hot = torch.eye(4).repeat_interleave(torch.tensor(sizes), 0)
    expected = prior_scores(vectors[:1], moved, one_hot, PriorSpec(sharpness=3))

    weights, _ = prior.solve((vectors @ vectors.T).numpy(), sizes, spec)
    torch.testing.assert_close(torch.tensor(weights)[None] @ one_hot, expected)
    torch.testing.assert_close(prior_scores(vectors[:1], vectors[1:], one_hot, spec), expected)


def test_the_matchers_score_counts_in_the_answer(runtime, shortlist):
    (query,) = runtime.encode(["pizza and a song"])
    scores = runtime.score(query, shortlist)
    combined = scores.prior + runtime.manifest.calibration.matcher_weight * scores.matcher
    logs = np.log(scores.confidence)
    assert np.corrcoef(logs, combined)[0, 1] == pytest.approx(1)
    assert np.corrcoef(logs, scores.prior)[0, 1] != pytest.approx(1)


def test_a_stored_encoding_comes_back_exactly(runtime):
    (fresh,) = runtime.encode(["my parcel " * 200])
    stored = runtime.restore(fresh.text, fresh.vector_bytes, fresh.states)
    assert np.array_equal(stored.vector, fresh.vector)
    assert stored.truncated


def test_the_quantised_encoder_agrees_with_pytorch(runtime, trained):
    texts = tiny_task()["music"]
    exact = Network.load(trained).encode(texts).vectors.detach().numpy()
    assert min(one.vector @ vector for one, vector in zip(runtime.encode(texts), exact, strict=True)) > 0.99


def test_unknown_tokens_are_not_alike_for_being_unknown(runtime):
    features = prior.features(
        stack_heads(runtime.encode(["🙏", "😡", "🙏🙏", "早上好"])), runtime.manifest.prior
    )
    np.testing.assert_allclose(features[0] @ features.T, [1, 0, 1, 0], atol=1e-3)


def test_an_emoji_does_not_hide_the_word_beside_it(runtime):
    plain, decorated = runtime.encode(["my parcel", "my parcel😡"])
    assert np.array_equal(plain.vector, decorated.vector)


@pytest.mark.parametrize("text", ["\u0301", "[SEP]", "x" * 10_000, "\ufe0f.", "a " * 5000, "🙏"])
def test_odd_texts_score_and_align(runtime, shortlist, text):
    (query,) = runtime.encode([text])
    scores = runtime.score(query, [*shortlist, Candidate([query])])
    assert scores.confidence.min() >= 0 and scores.confidence.sum() <= 1
    assert scores.confidence[-1] > 0.98
    alignment = runtime.align(query, shortlist[0].examples[0])
    assert np.sum(alignment.weights, 1) == pytest.approx(1, abs=0.01)
    assert np.shape(alignment.weights) == (len(alignment.query_words), len(alignment.example_words))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("card_lost", ["card lost"]),
        ("CheckATMLimit", ["check atm limit"]),
        ("faq/hours", ["faq hours"]),
        ("What is it?", ["what is it?"]),
        ("100_NIGHT_TRIAL", ["100 night trial"]),
        ("2fa_reset", ["2fa reset"]),
        ("تحية", ["تحية"]),
        ("intent_017", []),
        ("Class12", []),
        ("42", []),
        ("c7", []),
        ("3f2a9c1e-77aa-4b1e-bcde-0123456789ab", []),
        ("_", []),
    ],
)
def test_a_name_is_matched_unless_it_only_numbers_its_class(name, expected):
    assert descriptors(name, None) == expected
    assert descriptors(name, "About it") == [*expected, "About it"]
