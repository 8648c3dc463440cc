"""Fitting confidence to a project's traffic."""

import pytest

from intently_models.scoring.platt import PlattScaling
from tests.support.bank import TRAFFIC
from tests.support.server import assert_problem

SCALING = PlattScaling(0.6, -1.5)
SETTINGS = {"confidence_slope": SCALING.slope, "confidence_intercept": SCALING.intercept}
TWO_REQUESTS = "tell me how much money I have and what time does the branch open"


def configure(client, settings):
    return client.ok("PATCH", f"/projects/{client.project}", settings)


def test_the_suggested_settings_give_the_error_that_was_promised(bank):
    before = bank.ok("POST", "/evaluate", {"examples": TRAFFIC})
    suggested = dict(before["suggested_scaling"])
    promised = suggested.pop("error")
    assert promised < before["calibration"]["error"]
    configure(bank, suggested)
    after = bank.ok("POST", "/evaluate", {"examples": TRAFFIC})
    assert after["calibration"]["error"] == pytest.approx(promised)
    assert after["suggested_scaling"] == pytest.approx(before["suggested_scaling"], abs=0.011)
    assert after["at_threshold"] == before["at_threshold"] | {
        "threshold": bank.ok("GET", "/info")["threshold"]
    }


def test_nothing_is_suggested_from_stored_examples_or_from_few(bank):
    bank.ok("POST", "/import", TRAFFIC)
    for request in ({}, {"examples": TRAFFIC[:99]}):
        assert bank.ok("POST", "/evaluate", request)["suggested_scaling"] is None


@pytest.mark.parametrize("multi_label", [False, True])
def test_under_the_model_s_threshold_only_the_numbers_change(bank, multi_label):
    texts = [*(one["text"] for one in TRAFFIC[::8]), TWO_REQUESTS, "I do not want to reset my password"]
    configure(bank, {"multi_label": multi_label})
    before = bank.classify_all(texts, multi=True)
    configure(bank, SETTINGS)
    for old, new in zip(before, bank.classify_all(texts, multi=True), strict=True):
        assert [new[name] for name in ("label", "reason", "negated")] == [
            old[name] for name in ("label", "reason", "negated")
        ]
        assert [one["label"] for one in new["ranking"]] == [one["label"] for one in old["ranking"]]
        assert new["confidence"] == new["ranking"][0]["confidence"] == SCALING.apply(old["confidence"])
        assert new["threshold"] == SCALING.apply(old["threshold"])
        assert new["intents"] == [
            one | {"confidence": SCALING.apply(one["confidence"])} for one in old["intents"]
        ]


def test_a_threshold_of_your_own_meets_the_confidence_that_you_see(bank):
    configure(bank, SETTINGS)
    text = TRAFFIC[0]["text"]
    confidence = bank.classify(text)["confidence"]
    assert bank.classify(text, threshold=confidence)["label"] == "card_lost"
    above = bank.classify(text, threshold=confidence + 0.001, multi=True)
    assert (above["label"], above["intents"]) == (None, [])


def test_the_settings_are_promoted_and_can_be_reverted(bank):
    revision = bank.ok("GET", "/info")["revision"]
    configure(bank, SETTINGS)
    bank.ok("POST", "/promote", {"from": bank.project}, project=f"{bank.project}-live")
    assert bank.ok("GET", f"/projects/{bank.project}-live").items() >= SETTINGS.items()
    bank.ok("POST", "/revert", {"to": revision})
    assert bank.ok("GET", f"/projects/{bank.project}")["confidence_slope"] == 1


@pytest.mark.parametrize("settings", [{"confidence_slope": 0}, {"confidence_intercept": 50}])
def test_a_line_that_would_erase_or_reverse_the_order_is_refused(bank, settings):
    assert_problem(bank.patch(f"/projects/{bank.project}", json=settings), 422, *settings)
