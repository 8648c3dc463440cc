from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.bank import BANK, PARAPHRASES


def labels(answer):
    return [entry["label"] for entry in answer["ranking"]]


@pytest.mark.parametrize("retriever", ["faiss", "bm25", "hybrid"])
def test_paraphrases_find_their_class_among_more_than_a_shortlist(bank, retriever):
    fruit = ["apple", "pear", "plum", "fig", "lime", "kiwi", "mango", "peach", "melon", "grape"]
    bank.teach({name: [f"{name} tree", f"ripe {name}"] for name in fruit})
    answers = bank.classify_all(list(PARAPHRASES), retriever=retriever)
    assert [answer["label"] for answer in answers] == list(PARAPHRASES.values())
    assert len(bank.classify("zzz", retriever=retriever, top_k=10)["ranking"]) == 10


def test_an_answer_has_exactly_the_documented_shape(bank):
    bank.ok("PATCH", "/classes/card_lost", {"metadata": {"queue": "cards"}})
    response = bank.post("/classify", json={"text": "I have lost my card"})
    answer = response.json()
    confidences = [entry["confidence"] for entry in answer["ranking"]]
    assert answer.pop("id")
    assert answer == {
        "label": "card_lost",
        "confidence": confidences[0],
        "in_scope": pytest.approx(1, abs=0.05),
        "reason": "match",
        "matched_by": "model",
        "options": ["card_lost"],
        "group": None,
        "group_confidence": None,
        "metadata": {"queue": "cards"},
        "ranking": [{"label": a, "confidence": b} for a, b in zip(labels(answer), confidences, strict=True)],
        "span": [0, 19],
        "negated": None,
        "threshold": pytest.approx(0.45, abs=0.15),
        "threshold_source": "model",
        "truncated": False,
        "project": bank.project,
        "model": answer["model"],
        "revision": 2,
    }
    assert len(confidences) == 3 and confidences == sorted(confidences, reverse=True) and sum(confidences) < 1
    assert response.headers["x-revision"] == "2"


def test_the_next_query_sees_each_write(bank):
    text = "will it rain in Paris"
    assert bank.classify(text, retriever="hybrid")["label"] is None
    bank.teach({"weather": ["will it rain tomorrow", "is it going to rain", "what's the weather tomorrow"]})
    assert bank.classify(text, retriever="hybrid")["label"] == "weather"
    bank.ok("DELETE", "/classes/weather")
    assert "weather" not in labels(bank.classify(text, retriever="hybrid", top_k=10))


def test_a_text_gets_one_answer_alone_in_a_batch_and_in_a_crowd(bank):
    texts = [*PARAPHRASES, "k", "word " * 300, *BANK["balance"]]
    alone = [bank.classify(text) for text in texts]
    assert bank.classify_all(texts) == alone
    assert bank.classify_all(texts[::-1]) == alone[::-1]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(bank.classify, texts)) == alone
    assert bank.classify_all([]) == []


def test_the_threshold_is_the_requests_then_the_classes_then_the_projects(bank):
    text = "I think I have lost my debit card"
    assert bank.classify(text)["label"] == "card_lost"
    bank.ok("PATCH", f"/projects/{bank.project}", {"threshold": 1})
    assert bank.classify(text)["label"] is None
    bank.ok("PATCH", "/classes/card_lost", {"threshold": 0, "metadata": "x"})
    assert bank.classify(text)["label"] == "card_lost"
    refused = bank.classify(text, threshold=1)
    assert (refused["label"], refused["metadata"], labels(refused)[0]) == (None, None, "card_lost")


def test_classes_that_compete_are_ambiguous(bank):
    bank.teach({"a": ["cancel it"], "b": ["cancel it"]})
    answer = bank.classify("cancel it")
    assert (answer["label"], answer["reason"], set(labels(answer)[:2])) == (None, "ambiguous", {"a", "b"})


def test_a_text_that_is_also_stored_as_out_of_scope_has_no_label(bank):
    text = BANK["balance"][0]
    bank.ok("POST", "/examples", {"label": None, "texts": [text]})
    assert bank.classify(text)["label"] is None


def test_one_class_does_not_take_everything(client):
    client.teach({"card_lost": BANK["card_lost"]})
    answer = client.classify("recommend a good pasta recipe")
    assert (answer["reason"], labels(answer)) == ("out_of_scope", ["card_lost"])


def test_out_of_scope_examples_take_their_neighbours(bank):
    text = "I have lost my library card"
    before = bank.classify(text)["confidence"]
    texts = ["I lost my library card", "my library card is missing", "I can't find my library card"]
    bank.ok("POST", "/examples", {"label": None, "texts": texts})
    for answer in bank.classify_all([text, texts[0]]):
        assert (answer["label"], answer["reason"]) == (None, "out_of_scope")
        assert answer["confidence"] < before
    assert bank.classify("someone has stolen my bank card")["label"] == "card_lost"


def test_a_class_with_no_examples_is_matched_by_its_name_and_description(bank):
    new = [
        {"name": "cancel_subscription"},
        {"name": "intent_7", "description": "book a flight"},
        {"name": "42"},
    ]
    bank.ok("POST", "/classes", new)
    texts = ["cancel my subscription", "I want to book a flight", "42"]
    assert [labels(answer)[0] for answer in bank.classify_all(texts, explain=True)] == [
        c["name"] for c in new
    ]
    assert bank.ok("GET", "/examples")["total"] == 20


def test_a_text_of_an_excluded_class_is_out_of_scope(bank):
    bank.teach({"reset_pin": ["I forgot my PIN", "reset my PIN please", "how do I change my PIN"]})
    answer = bank.classify("I have forgotten my password", candidates=["reset_pin", "balance"])
    assert (answer["label"], answer["reason"]) == (None, "out_of_scope")
    assert set(labels(answer)) == {"reset_pin", "balance"}
    assert (
        bank.classify("I have forgotten my PIN", candidates=["reset_pin", "balance"])["label"] == "reset_pin"
    )


@pytest.mark.parametrize("twin", [["yes", "yes please", "sure", "okay"], ["yeah", "yep", "yes, do it", "ok"]])
def test_an_excluded_twin_does_not_stop_the_candidate(bank, twin):
    bank.teach({"confirm_order": ["yes", "yes please", "sure", "okay"], "confirm_cancel": twin})
    answers = bank.classify_all(["yes", "yes sure", "ok"], candidates=["confirm_order", "balance"])
    assert [answer["label"] for answer in answers] == ["confirm_order"] * 3


def test_unknown_candidates_are_warned_of(bank):
    answer = bank.classify("what is my balance", candidates=["balance", "nope"])
    assert answer["label"] == "balance"
    assert ["'nope'" in warning for warning in answer["warnings"]] == [True]
    assert bank.classify("what is my balance", candidates=["nope"])["reason"] == "no_classes"
    warnings = bank.classify("hi", candidates=[f"nope {n}" for n in range(1000)])["warnings"]
    assert len(warnings) == 51 and "950 more" in warnings[-1]


def test_top_k_stops_at_the_shortlist(bank):
    assert len(bank.classify("hi", top_k=1)["ranking"]) == 1
    answer = bank.classify("hi", top_k=50)
    assert len(answer["ranking"]) == 4 and "top_k" in answer["warnings"][0]


def test_explain_adds_evidence_and_changes_nothing(bank):
    text = "I have lost my card"
    answer = bank.classify(text, explain=True)
    first, alignment = answer["ranking"][0], answer.pop("alignment")
    stored = bank.ok("GET", "/classes/card_lost")["examples"][0]
    assert first["examples"][0] == stored | {"score": pytest.approx(1, abs=0.2)}
    assert set(first["stages"]) == {"retrieval", "prior", "matcher"}
    assert (alignment["example"], len(alignment["query_words"])) == ("I lost my card", 5)
    assert [len(row) for row in alignment["weights"]] == [4] * 5
    for entry in answer["ranking"]:
        del entry["examples"], entry["stages"]
    assert answer == bank.classify(text)
