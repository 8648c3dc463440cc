import numpy as np
import pytest

from intently_models.network import Network
from intently_models.scoring.texts import Texts
from intently_models.text.names import descriptors
from tests.support.tiny import tiny_task


def test_a_stored_encoding_comes_back_exactly(runtime):
    (fresh,) = runtime.encode(["my parcel " * 200])
    stored = runtime.restore(fresh.text, fresh.vector_bytes, fresh.states)
    assert np.array_equal(stored.vector, fresh.vector) and stored.states == fresh.states


def test_the_end_of_a_long_text_is_read(runtime):
    parcel, pizza = runtime.encode([f"{'please help. ' * 90}{word * 30}" for word in ("parcel ", "pizza ")])
    assert not np.array_equal(parcel.vector, pizza.vector)


def test_the_quantised_encoder_agrees_with_pytorch(runtime, trained):
    texts = tiny_task()["music"]
    exact = Network.load(trained).encode(texts).vectors.detach().numpy()
    assert min(one.vector @ vector for one, vector in zip(runtime.encode(texts), exact, strict=True)) > 0.99


def test_unknown_tokens_are_not_alike_for_being_unknown(runtime):
    texts = Texts(runtime.format.features(runtime.encode(["🙏", "😡", "🙏🏽🙏🏽", "早上好"])))
    np.testing.assert_allclose(
        texts.among_themselves().kernel(runtime.manifest.ridge)[0], [1, 0, 1, 0], atol=1e-3
    )


def test_an_emoji_does_not_hide_the_word_beside_it(runtime):
    plain, decorated = runtime.encode(["my parcel", "my parcel😡"])
    assert np.array_equal(plain.vector, decorated.vector)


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
