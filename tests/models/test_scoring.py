from random import Random

import numpy as np
import pytest
import torch
from torch.nn.functional import normalize

from intently_models.artifact.manifest import PriorSpec
from intently_models.engine.decision import weigh
from intently_models.network import Network
from intently_models.runtime import Candidate
from intently_models.runtime.encoding import stack_features
from intently_models.scoring import prior
from intently_models.scoring.calibration import Weights, probabilities
from intently_models.text.names import descriptors
from tests.support.scoring import score
from tests.support.tiny import tiny_task


@pytest.fixture(scope="module")
def shortlist(runtime):
    return [
        Candidate(runtime.encode(texts[: 1 + place % 3]), runtime.encode([name][: place % 2]))
        for place, (name, texts) in enumerate(tiny_task().items())
    ]


def test_the_order_of_classes_and_examples_changes_no_score(runtime, shortlist):
    (query,) = runtime.encode(["help with my debit card"])
    expected = score(runtime, query, shortlist)
    order = Random(0).sample(range(len(shortlist)), len(shortlist))
    scores = score(
        runtime, query, [Candidate(shortlist[n].examples[::-1], shortlist[n].descriptors) for n in order]
    )
    for name in ("prior", "matcher", "confidence"):
        np.testing.assert_allclose(getattr(scores, name), getattr(expected, name)[order], atol=1e-4)


def test_the_prior_is_kernel_ridge_regression(runtime, shortlist):
    (query,) = runtime.encode(["wake me with a song"])
    spec = runtime.manifest.prior
    groups = [[*one.examples, *one.descriptors] for one in shortlist]
    texts = stack_features([query, *(text for group in groups for text in group)])
    one_hot = np.eye(len(groups)).repeat(list(map(len, groups)), 0)
    kernel = np.exp(spec.sharpness * (prior.similarities(texts, spec).astype(float) - 1))
    expected = kernel[0, 1:] @ np.linalg.inv(kernel[1:, 1:] + spec.ridge * np.eye(len(one_hot))) @ one_hot
    np.testing.assert_allclose(score(runtime, query, shortlist).prior, expected, atol=1e-4)


@pytest.fixture
def episode():
    """A query's vector and nine texts', with the texts' classes."""
    vectors = normalize(torch.randn(10, 6, generator=torch.Generator().manual_seed(0)) + 1, dim=1)
    return vectors, torch.eye(4).repeat_interleave(torch.tensor([4, 1, 2, 2]), 0)


def test_the_closed_form_of_leaving_one_out_equals_solving_without_it(episode):
    vectors, one_hot = episode
    similarity, spec = (vectors[1:] @ vectors[1:].T).numpy(), PriorSpec(sharpness=3)
    without_first = prior.solve(similarity, one_hot[1:].numpy(), spec).scores
    np.testing.assert_allclose(
        prior.leave_one_out(similarity, one_hot.numpy(), spec)[:1], without_first, atol=1e-4
    )


def test_the_pull_moves_each_text_towards_its_own_class(episode):
    vectors, one_hot = episode
    classes = vectors[1:].split(one_hot.sum(0).int().tolist())
    moved = torch.cat(
        [vectors[:1], *(normalize(own + 0.4 * normalize(own.sum(0), dim=0)) for own in classes)]
    )
    expected = prior.solve(moved @ moved.T, one_hot, PriorSpec(sharpness=3), torch)
    pulled = prior.solve(vectors @ vectors.T, one_hot, PriorSpec(sharpness=3, centre_pull=0.4), torch)
    torch.testing.assert_close(pulled.scores, expected.scores)


@pytest.mark.parametrize("pull", [0, 0.4])
def test_training_and_serving_solve_the_same_prior(episode, pull):
    vectors, one_hot = episode
    similarity, spec = vectors @ vectors.T, PriorSpec(sharpness=3, centre_pull=pull)
    served = prior.solve(similarity.numpy(), one_hot.numpy(), spec)
    for trained, expected in zip(prior.solve(similarity, one_hot, spec, torch), served, strict=True):
        np.testing.assert_allclose(trained, expected, atol=1e-5)


def test_the_signals_of_a_class_are_those_of_its_texts(runtime, shortlist):
    spec, classes = runtime.manifest.prior, [*shortlist, Candidate(runtime.encode(["早上好", "card 🙏 早"]))]
    [query] = runtime.encode(["my card 早上"])
    [features], [spelling] = prior.features(stack_features([query]), spec), stack_features([query]).spellings
    signals = weigh(runtime, query, classes).classes
    rows = [prior.features(stack_features(one.texts), spec) for one in classes]
    for place, own in enumerate(rows):
        others = np.concatenate(rows[:place] + rows[place + 1 :])
        pairs = (own @ own.T)[np.triu_indices(len(own), 1)]
        expected = {
            "nearest": (own @ features).max(),
            "average": (own @ features).mean(),
            "spelling": (stack_features(classes[place].texts).spellings @ spelling).max(),
            "cohesion": pairs.mean() if len(pairs) else 0.5,
            "crowding": (own @ others.T).mean(),
            "fewness": 1 / len(own),
        }
        assert {name: signals[name][place] for name in expected} == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("size", [1, 1000])  # the larger weights reach the clips
def test_training_and_serving_give_the_same_probabilities(size):
    random = np.random.default_rng(0)
    weights = [size * random.normal(size=shape) for shape in ((5, 3), 5, (2, 5), 2)]
    signals, margins = random.normal(size=(20, 3)), np.tile([0, -0.001, -0.2], (20, 1))
    tensors = Weights(*map(torch.tensor, weights)), torch.tensor(signals), torch.tensor(margins)
    served = probabilities(Weights(*weights), signals, margins)
    np.testing.assert_allclose(probabilities(*tensors, torch), served, atol=1e-9)


def test_the_matchers_score_counts_in_the_answer(runtime, shortlist):
    (query,) = runtime.encode(["pizza and a song"])
    scores = score(runtime, query, shortlist)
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
    texts = stack_features(runtime.encode(["🙏", "😡", "🙏🙏", "早上好"]))
    np.testing.assert_allclose(prior.similarities(texts, runtime.manifest.prior)[0], [1, 0, 1, 0], atol=1e-3)


def test_an_emoji_does_not_hide_the_word_beside_it(runtime):
    plain, decorated = runtime.encode(["my parcel", "my parcel😡"])
    assert np.array_equal(plain.vector, decorated.vector)


@pytest.mark.parametrize("text", ["\u0301", "[SEP]", "x" * 10_000, "\ufe0f.", "a " * 5000, "🙏"])
def test_odd_texts_score_and_align(runtime, shortlist, text):
    (query,) = runtime.encode([text])
    scores = score(runtime, query, [*shortlist, Candidate([query])])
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
