"""The engine's scoring steps, on a shortlist that the test has made."""

from types import SimpleNamespace

from intently_models.engine.decision import calibrate, weigh


def score(runtime, query, shortlist):
    evidence = weigh(runtime, query, shortlist).with_match(
        *runtime.match(query, shortlist), range(len(shortlist))
    )
    confidence = calibrate(runtime, query, shortlist, evidence)
    return SimpleNamespace(prior=evidence.prior, matcher=evidence.matcher, confidence=confidence)
