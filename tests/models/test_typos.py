from random import Random

import pytest

from intently_models.text.typos import MOST_UNKNOWN, Speller
from intently_models.training.noise import junk, mistype

COMMON = "my order payment cost transfer refund charge receive older"
VOCABULARY = {
    word: rank for rank, word in enumerate(["where", "mattress", "gray", "chargers", "pack", "pace"])
}


@pytest.fixture(scope="module")
def speller():
    return Speller(COMMON, VOCABULARY)


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("my trasfer", "my transfer"),
        ("Recieve, paymnet?", "receive, payment?"),
        ("transfeer paymant", "transfer payment"),
        ("my ordr", "my ordr order"),
        ("a cyst", "a cyst cost"),
        ("my matress", "my matress mattress"),
        ("orlder", "orlder order"),  # and not "older", which is rarer
    ],
)
def test_a_slip_of_one_letter_is_corrected(speller, typed, read):
    assert speller.correct(typed)[0] == read


@pytest.mark.parametrize(
    "text",
    [
        "where is my order",
        "refunds charged charging charger unpack orderly",  # regular forms of known words
        "gravy",  # short, and only a rare word is near
        "border",  # the first letter is trusted
        "trsnsfr",
        "paymnet_id paymnet7 paymnet's ordré",
    ],
)
def test_other_words_stay(speller, text):
    assert speller.correct(text) == (text, [])


def test_a_lone_word_that_the_encoder_lacks_is_taken_for_a_slip():
    speller = Speller("hello hallo thanks", {"hello": 0, "thanks": 1, "halo": 2})
    texts = ["Hallo", "thnks", "halo", "hallo there"]
    assert [speller.correct(text)[0] for text in texts] == ["hello", "thanks", "halo", "hallo there"]


def test_only_so_many_words_of_a_text_are_looked_up(speller):
    assert len(speller.correct("paymnet " * 100)[1]) == MOST_UNKNOWN


def test_the_corrections_lead_back_to_what_was_typed(speller):
    random, words, total = Random(0), COMMON.split(), 0
    for _ in range(300):
        parts = [mistype(random.choice(words), random) for _ in range(4)] + [junk(words, random)]
        typed = " ".join(random.sample(parts, len(parts)))
        text, corrections = speller.correct(typed)
        for correction in reversed(corrections):
            text = text[: correction.start] + correction.typed + text[correction.end :]
        assert text == typed
        total += len(corrections)
    assert total > 300
