"""What the default model refuses and accepts at its own threshold."""

import pytest

from tests.support.bank import BANK

JUNK = {
    "mashing": ["qwpoeirutz", "asdfghjkl", "jjjjjjjj", "xkcd vbnm plgh"],
    "one letter": ["k", "a", "x"],
    "an unrelated word": ["banana", "giraffe", "violin", "purple"],
    "a number": ["5550192834", "42", "3.14"],
    "punctuation": ["???", "...", "!", "-_-"],
    "emoji": ["🦒", "🍕🍕", "🚀🌙"],
    "hesitation": ["hmm", "uh", "umm"],
    "filler": ["lorem ipsum dolor sit amet", "blah blah blah", "the of and to"],
    "trivia": ["who won the world cup in 1998", "how tall is mount everest"],
}


def labels(client, texts):
    return [answer["label"] for answer in client.classify_all(texts)]


def test_junk_has_no_label(bank):
    texts = [text for kind in JUNK.values() for text in kind]
    assert {text: label for text, label in zip(texts, labels(bank, texts), strict=True) if label} == {}


def test_a_question_that_shares_only_a_time_of_day_with_a_class_has_no_label(bank):
    assert labels(bank, ["will it rain tomorrow morning"]) == [None]


def test_a_small_bot_refuses_everyday_requests_of_other_fields(client):
    client.teach(
        {
            "outage": ["the site is down", "nothing loads this morning", "is there an outage right now"],
            "invoice": ["send me my invoice", "I need a receipt", "where can I download the bill"],
            "login": ["I cannot log in", "my account is locked", "I forgot my password"],
        }
    )
    others = ["who won the football last night", "will it rain tomorrow", "tell me a joke", "play some jazz"]
    assert labels(client, others) == [None] * len(others)
    own = ["your pages keep timing out", "accounts want proof of last month's payment", "it rejects my login"]
    assert labels(client, own) == ["outage", "invoice", "login"]


def test_what_looks_like_junk_is_matched_where_a_class_has_such_examples(bank):
    bank.teach({"puzzled": ["?", "??", "what?", "huh??"], "order_number": ["4410293", "4410877", "4419051"]})
    assert labels(bank, ["???", "4410555"]) == ["puzzled", "order_number"]


def test_a_misspelt_word_is_understood_and_shown_as_it_was_typed(bank):
    clean, typed = (bank.classify(f"my {word} is frgotten", explain=True) for word in ("password", "pasword"))
    assert typed["label"] == clean["label"] == "reset_password"
    assert typed["ranking"][0]["stages"]["retrieval"] == clean["ranking"][0]["stages"]["retrieval"]
    assert typed["alignment"]["query_words"] == ["my", "pasword", "is", "frgotten"]
    assert bank.classify("my blance, pls", explain=True)["alignment"]["query_words"] == [
        "my",
        "blance",
        ",",
        "pls",
    ]


def test_a_project_of_one_class_accepts_a_paraphrase_and_refuses_trivia(client):
    client.teach({"track_parcel": ["where is my parcel", "my package has not arrived"]})
    texts = ["has my parcel been delivered yet", "what is the capital of australia", "who wrote hamlet"]
    assert labels(client, texts) == ["track_parcel", None, None]


@pytest.mark.parametrize("name", ["intent_{:03}", "c{}", "{}", "7f3a9c2e-{:04}"])
def test_a_name_that_means_nothing_changes_nothing(server, name):
    def confidences(pattern):
        with server.client() as client:
            client.teach({pattern.format(n): texts for n, texts in enumerate(BANK.values())})
            return [one["confidence"] for one in client.classify_all(["my card is gone", "intent 001"])]

    assert confidences(name) == pytest.approx(confidences("class {}"), abs=1e-4)
