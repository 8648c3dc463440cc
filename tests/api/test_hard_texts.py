"""Kinds of input that have hurt other classifiers."""

import itertools

import pytest


@pytest.mark.parametrize("retriever", ["faiss", "bm25", "hybrid"])
def test_an_emoji_finds_its_class_though_the_tokenizer_knows_none(bank, retriever):
    bank.teach({f"intent_{n}": [chr(0x1F400 + n)] for n in range(12)} | {"angry": ["😡"], "thanks": ["🙏"]})
    assert [answer["label"] for answer in bank.classify_all(["🙏", "😡"], retriever=retriever)] == [
        "thanks",
        "angry",
    ]


def test_the_very_text_is_found_among_many_that_read_alike(bank):
    bank.teach({"thanks": [*(chr(0x1F400 + n) for n in range(30)), "🙏"], "angry": ["😡"]})
    assert bank.classify("🙏")["label"] == "thanks"


def test_unknown_tokens_do_not_match_each_other(bank):
    bank.teach({"goodbye": ["再见 谢谢 您的 帮助"]})
    assert bank.classify("早上好 我想 查余额")["label"] is None


def test_a_stored_example_gets_its_own_class(client):
    client.teach(
        {"fine": ["great", "all good", "not too bad"], "bad": ["bad", "too bad", "very bad", "not good"]}
    )
    assert client.classify("not too bad")["label"] == "fine"


@pytest.mark.parametrize("text", ["my card went missing", "my card has gone missing"])
def test_a_small_class_wins_its_paraphrases_beside_a_large_one(client, text):
    parts = (
        ["I want to", "can I", "help me", "how do I", "please"],
        ["send", "transfer", "wire", "move", "pay"],
        ["money", "cash", "funds", "50 euros"],
        ["to my mum", "abroad", "to a friend", "to my card", "today"],
    )
    transfers = [" ".join(words) for words in itertools.product(*parts)]
    client.teach({"transfer": transfers, "card_lost": ["I lost my card", "my card is missing"]})
    answers = client.classify_all(["I have lost my card", text, "send money to my dad"])
    assert [answer["label"] for answer in answers] == ["card_lost", "card_lost", "transfer"]
