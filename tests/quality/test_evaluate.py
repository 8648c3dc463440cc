import pytest

from intently.quality import scores
from intently.quality.examples import LabelledExample, sample
from intently.quality.scores import Prediction
from tests.support.bank import BANK, PARAPHRASES
from tests.support.server import assert_problem

VERDICTS = [
    Prediction(None, "", label, first, confidence, confidence >= 0.5)
    for label, first, confidence in [
        ("a", "a", 0.95),
        ("a", "a", 0.45),
        ("a", "b", 0.65),
        ("b", "b", 0.91),
        (None, "b", 0.55),
        (None, "a", 0.05),
    ]
]


def evaluate(client, rows=None, **options):
    examples = {"examples": [{"text": text, "label": label} for text, label in rows]} if rows else {}
    return client.ok("POST", "/evaluate", examples | options)


def test_the_figures_of_a_case_worked_by_hand():
    classes = scores.class_scores(scores.confusion(VERDICTS))
    assert [(one.label, one.support, one.precision, one.recall, one.f1) for one in classes] == [
        ("b", 1, 1 / 3, 1, 0.5),
        ("a", 3, 1, 2 / 3, 0.8),
    ]
    point = scores.in_force(VERDICTS, 0.5)
    assert point == scores.curve(VERDICTS)[50]
    assert (point.precision, point.coverage, point.accuracy, point.out_of_scope_recall) == (
        0.5,
        0.75,
        0.5,
        0.5,
    )
    assert scores.curve(VERDICTS)[100].precision is None
    assert [one.kind for one in scores.mistakes(VERDICTS)] == ["wrong_class", "accepted", "refused"]
    assert scores.calibration(VERDICTS).error == pytest.approx((0.14 + 0.55 + 0.65 + 0.55 + 0.05) / 6)


def test_mcnemars_test_counts_only_where_the_models_differ():
    right, wrong = VERDICTS[0], VERDICTS[2]
    compared = scores.compare([right] * 9 + [wrong] * 2, [right] + [wrong] * 8 + [right, wrong])
    assert (compared.fixed, compared.broken, compared.p_value) == (8, 1, 20 / 512)


def test_a_sample_keeps_each_classs_share():
    examples = [LabelledExample(n, str(n), "big" if n < 90 else None) for n in range(100)]
    drawn = sample(examples, 20, seed=1)
    assert len(set(drawn)) == 20 and sum(one.label is None for one in drawn) == 2


def test_a_test_set_gets_the_answers_that_queries_get(bank):
    rows = [*PARAPHRASES.items(), ("I lost my card", "gone"), ("qwpoeirutz", None)]
    result = evaluate(bank, rows, precision=0.8)
    assert (result["method"], result["accuracy"], result["out_of_scope_recall"]) == ("test_set", 0.8, 1)
    assert result["confused"] == [{"label": "gone", "predicted": "card_lost", "count": 1}]
    assert result["mistakes"][0]["confidence"] == bank.classify("I lost my card")["confidence"]
    assert result["suggested"] == next(one for one in result["curve"][5:] if (one["precision"] or 0) >= 0.8)
    assert "'gone'" in result["warnings"][0] and "also stored" in result["warnings"][1]
    assert evaluate(bank, rows, threshold=1)["at_threshold"]["answered"] == 0


def test_cross_validation_asks_every_example_once(bank):
    bank.ok("POST", "/examples", {"label": None, "texts": ["who won the football", "a recipe for soup"]})
    result = bank.ok("POST", "/evaluate")
    assert (result["method"], result["examples"], result["out_of_scope"]) == ("cross_validation", 22, 2)
    assert result["accuracy"] >= 0.9
    assert {one["label"]: one["support"] for one in result["classes"]} == dict.fromkeys(BANK, 5)
    assert result == evaluate(bank)
    assert "8 of 22" in evaluate(bank, max_examples=8, retriever="bm25")["warnings"][0]


@pytest.mark.parametrize("options", [{}, {"folds": 2}, {"folds": 50}])
def test_neither_an_example_nor_a_copy_of_it_votes_for_it(bank, options):
    copies = ["my bank card is lost", "My bank card is lost!", "my bank  card is LOST"]
    ids = bank.ok("POST", "/examples", {"label": "opening_hours", "texts": copies})["ids"]
    ids += bank.ok("POST", "/examples", {"label": "balance", "texts": copies[:1]})["ids"]
    guesses = {one["id"]: one["predicted"] for one in evaluate(bank, **options)["mistakes"]}
    assert [guesses.get(key) for key in ids] == ["card_lost"] * 4


def test_what_cannot_be_evaluated_says_why(server, client, other_model):
    client.ok("POST", "/examples", {"label": None, "texts": ["hello"]})
    assert_problem(client.post("/evaluate", json={}), 422, "no classes")
    client.teach({"intent_1": ["goodbye"]})
    assert "one example" in evaluate(client)["warnings"][0]
    assert evaluate(client, [("hello", None)])["accuracy"] is None
    assert_problem(client.post("/evaluate", json={"examples": []}), 422, "examples")
    assert_problem(client.post("/evaluate", json={"model": str(other_model)}), 404, "no model")
    assert_problem(server.client().post("/evaluate", json={}), 404, "no project")
