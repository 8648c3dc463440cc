"""The engine's scoring steps, on a shortlist that the test has made."""

from intently_models.engine.decision import calibrate, weigh


def score(runtime, query, shortlist):
    return calibrate(
        runtime, query, shortlist, weigh(runtime, query, shortlist, runtime.match(query, shortlist))
    )
