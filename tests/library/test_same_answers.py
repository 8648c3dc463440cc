"""The library and a server give the same answers, to the last bit."""

import pytest

from intently import Classifier
from intently_models.artifact.folder import pack
from tests.support.bank import BANK, PARAPHRASES

TEXTS = [
    *PARAPHRASES,
    "I lost my card",
    "tell me a joke",
    "who wrote Moby Dick?",
    "  \u200bcafe\u0301 opening huors 🙏 ",
    "please do not reset my password",
    "what is my balance, and when do you open?",
    "Hello team,\n\nI hope that you are well. "
    + "We went to the coast last week. " * 30
    + "My card is gone.",
]
OPTIONS = [
    {},
    {"top_k": 10, "threshold": 0.9},
    {"multi": True},
    {"retriever": "bm25"},
    {"candidates": ["balance", "opening_hours", "nothing"]},
]
OF_THE_SERVER = {"id", "project", "revision"}


def assert_same(classifier, client, ignored=OF_THE_SERVER, options=OPTIONS):
    def without(answer):
        return {name: value for name, value in answer.items() if name not in ignored}

    for given in options:
        served = [without(client.classify(text, **given)) for text in TEXTS]
        alone = [classifier.classify(text, **given) for text in TEXTS]
        assert [without(answer.model_dump(mode="json")) for answer in alone] == served
        assert classifier.classify_batch(iter(TEXTS), **given) == alone


@pytest.mark.parametrize(
    "settings", [{"threshold": 0.3, "retriever": "hybrid", "confidence_slope": 0.7}, {"multi_label": True}]
)
def test_an_export_answers_as_its_project(bank, settings, tmp_path):
    refund = {
        "examples": ["my money back"],
        "description": "Refunds",
        "threshold": 0.2,
        "metadata": {"a": [1]},
    }
    bank.ok("PUT", "/classes/refund", refund)
    bank.ok("POST", "/examples", {"label": None, "texts": ["tell me a joke", "sing a song"]})
    bank.ok("PATCH", f"/projects/{bank.project}", settings)
    (tmp_path / "bot.json").write_bytes(bank.get("/export", params={"format": "json"}).content)

    classifier = Classifier.load(tmp_path / "bot.json")
    assert_same(classifier, bank)
    classifier.save(tmp_path / "again.json")
    saved = (tmp_path / "again.json").read_bytes()
    assert saved.replace(b'  "model": "fast",\n', b"") == (tmp_path / "bot.json").read_bytes() != saved


def test_the_same_writes_lead_to_the_same_answers(bank):
    classifier = Classifier(BANK)
    classifier.remove_class("balance")
    classifier.add_class("balance", BANK["balance"][:2])
    classifier.add_class("card_lost", ["card gone", "I lost my card"], description="Cards", replace=True)
    classifier.add_examples("opening_hours", ["still open?", "when do you open"])
    classifier.add_examples(None, ["tell me a joke", "sing a song"])
    classifier.remove_examples(None, ["sing a song"])
    bank.ok("DELETE", "/classes/balance")
    bank.teach({"balance": BANK["balance"][:2]})
    bank.ok(
        "PUT", "/classes/card_lost", {"examples": ["card gone", "I lost my card"], "description": "Cards"}
    )
    bank.ok("POST", "/examples", {"label": "opening_hours", "texts": ["still open?", "when do you open"]})
    bank.ok("POST", "/examples", {"label": None, "texts": ["tell me a joke"]})
    assert_same(classifier, bank)


def test_a_models_archive_answers_as_the_server_that_has_it(shared_server, other_model, tmp_path):
    with shared_server("sqlite", model=str(other_model)).client() as client:
        client.teach(BANK)
        model = client.classify("hello")["model"]
        (tmp_path / "model.zip").write_bytes(client.get(f"/admin/models/{model}/archive").content)
        assert (tmp_path / "model.zip").read_bytes() == pack(other_model)
        for source in (tmp_path / "model.zip", str(other_model)):
            assert_same(Classifier(BANK, model=source), client, options=[{}])
