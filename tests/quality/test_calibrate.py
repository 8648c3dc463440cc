import csv
import json

import pytest

from intently import Classifier, IntentlyError
from intently_client import Client
from intently_client import IntentlyError as RefusedError
from tests.support.bank import BANK, PARAPHRASES, TRAFFIC
from tests.support.server import assert_problem, run_cli

GOOD = [row for row in TRAFFIC if row["label"]]
PAIRS = [(row["text"], row["label"]) for row in TRAFFIC]


def settings(client):
    return client.ok("GET", f"/projects/{client.project}")


def calibrate(client, rows=GOOD, precision=0.9, **params):
    return client.ok("POST", "/calibrate", {"examples": rows, "precision": precision}, **params)


def test_the_project_then_answers_the_sample_as_the_guarantee_says(bank):
    before, shown = settings(bank), calibrate(bank, TRAFFIC, 0.6, dry_run=True)
    assert settings(bank) == before and before["guarantee"] is None
    result = calibrate(bank, TRAFFIC, 0.6, if_revision=shown["revision"])
    project, guarantee = settings(bank), result["guarantee"]
    assert project["threshold"] == result["threshold"] == shown["threshold"]
    assert project["guarantee"] == guarantee
    assert (guarantee["revision"], guarantee["stale"]) == (before["revision"] + 1, False)
    answers = bank.classify_all([row["text"] for row in TRAFFIC])
    right = [got["label"] == row["label"] for got, row in zip(answers, TRAFFIC, strict=True) if got["label"]]
    assert len(right) / len(TRAFFIC) == guarantee["coverage"]
    assert sum(right) / len(right) > guarantee["lower_bound"] >= guarantee["precision"] == 0.6
    assert calibrate(bank, TRAFFIC, 0.6)["threshold"] == result["threshold"]


def test_a_sample_that_is_too_small_changes_nothing_and_says_what_it_supports(bank):
    stored = [{"text": text.upper(), "label": label} for label, texts in BANK.items() for text in texts] * 5
    before = settings(bank)
    response = bank.post("/calibrate", json={"examples": GOOD[:20] + stored})
    assert_problem(response, 422, "at least 45 queries", "stored examples")
    problem = response.json()
    assert (problem["code"], problem["queries"], problem["best"]) == ("precision_out_of_reach", 20, 0.891)
    assert settings(bank) == before
    assert calibrate(bank, GOOD[:20], problem["best"])["guarantee"]["coverage"] == 1
    assert_problem(bank.post("/calibrate", json={"examples": GOOD}, params={"if_revision": 1}), 412)


@pytest.mark.parametrize(
    ("method", "path", "body", "is_stale"),
    [
        ("PATCH", "/projects/{}", {"log_queries": True, "multi_label": False}, False),
        ("PATCH", "/classes/balance", {"metadata": {"queue": 1}}, False),
        ("POST", "/erase", {"containing": "nobody"}, False),
        ("PATCH", "/projects/{}", {"out_of_scope_share": 0.5}, True),
        ("PATCH", "/classes/balance", {"threshold": 0.1}, True),
        ("PATCH", "/classes/balance", {"patterns": ["iban"]}, True),
        ("POST", "/examples", {"label": None, "texts": ["hello"]}, True),
        ("POST", "/erase", {"containing": "Sunday"}, True),
        ("POST", "/revert", {"undo": 2}, True),
    ],
)
def test_only_a_write_that_may_change_an_answer_ends_the_guarantee(bank, method, path, body, is_stale):
    calibrate(bank, GOOD[:24])
    bank.ok(method, path.format(bank.project), body)
    assert settings(bank)["guarantee"]["stale"] == is_stale


def test_a_promotion_carries_a_guarantee_that_holds(bank, server):
    bank.ok("PATCH", f"/projects/{bank.project}", {"out_of_scope_share": 0.4})
    guarantee, live = calibrate(bank)["guarantee"], server.client()
    live.ok("POST", "/promote", {"from": bank.project})
    assert settings(live)["guarantee"] == guarantee | {"revision": 1}
    assert settings(live)["out_of_scope_share"] == 0.4
    live.ok("POST", "/promote", {"from": bank.project, "revision": 1})
    assert settings(live)["guarantee"]["stale"]


def test_the_client_the_library_and_the_command_agree(bank, server, tmp_path):
    with Client(server.url, project=bank.project) as client:
        served = client.calibrate(PAIRS, precision=0.6, dry_run=True)
        with pytest.raises(RefusedError) as refusal:
            client.calibrate(PAIRS[:5])
        assert 0 < refusal.value.facts["best"] < 0.95

    classifier = Classifier(BANK)
    with pytest.raises(IntentlyError, match="at best"):
        classifier.calibrate(PAIRS[:5])
    assert classifier.guarantee is None
    assert classifier.calibrate(PAIRS, precision=0.6).threshold == pytest.approx(served.threshold, abs=0.002)
    classifier.save(tmp_path / "bot.json")
    query = next(iter(PARAPHRASES))
    assert (
        Classifier.load(tmp_path / "bot.json").classify(query).threshold
        == classifier.classify(query).threshold
    )
    assert not classifier.guarantee.stale
    classifier.add_examples(None, ["hello"])
    assert classifier.guarantee.stale

    with (tmp_path / "sample.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("Text", "Intent"), *PAIRS, ("", "")])
    flags = ("--project", bank.project, "--precision", 0.6, "--json")
    done = run_cli(server.database_url, "calibrate", tmp_path / "sample.csv", *flags)
    assert json.loads(done.stdout)["threshold"] == served.threshold, done.stderr
    assert settings(bank)["guarantee"]["queries"] == len(PAIRS)
