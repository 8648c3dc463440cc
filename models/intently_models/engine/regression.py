"""Step 3: the ridge scores each reading against each class, and the best classes go on."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise, starmap
from typing import NamedTuple

import numpy as np

from intently_models.arrays import Floats
from intently_models.engine.index import ProjectIndex
from intently_models.engine.reading import Message
from intently_models.engine.retrieval import Shortlist
from intently_models.engine.support import Column, Solution, Support
from intently_models.scoring.fit import ProjectFit
from intently_models.scoring.regression import Prediction
from intently_models.scoring.texts import TextFeatures


class Scores(NamedTuple):
    """The classes are the few that go on, those that may win first."""

    columns: Sequence[Column]
    scores: Floats  # [n_reading, n_class]
    places: list[int]  # theirs among all the classes that were scored
    exact_matches: list[int]  # the places of the classes that store the query's very text
    readings: TextFeatures
    pairs: Floats  # [n_reading, n_class, PAIR_FEATURES], as `ClassProfiles.pairs`
    solution: Solution
    prediction: Prediction  # for all the classes that were scored
    fit: ProjectFit

    def nearest_examples(self, reading: int, place: int, count: int) -> list[tuple[str, float]]:
        cosines, rows = self.prediction.cosines[reading], self.solution.support.rows
        own = [(text, cosines.item(rows[text])) for text in self.columns[place].examples]
        return sorted(own, key=lambda pair: (-pair[1], pair[0]))[:count]


def regress(
    index: ProjectIndex, messages: Sequence[Message], shortlists: Sequence[Shortlist], size: int
) -> Iterator[Scores]:
    """Messages that are scored against all of a project go through its ridge together."""
    runtime, asked = index.model.runtime, zip(messages, shortlists, strict=True)
    for _, run in groupby(asked, lambda pair: pair[1].whole or object()):
        group, own = zip(*run, strict=True)
        fit = own[0].sample.fit(index.encodings, runtime)
        solution = _solution(index, own[0], fit)
        readings = runtime.format.features([one.encoding for message in group for one in message.readings])
        prediction = solution.predict(readings)
        pairs = solution.profiles.pairs(
            readings, prediction, runtime.background, fit.figures["typical nearest"]
        )
        bounds = pairwise(accumulate((len(message.readings) for message in group), initial=0))
        for message, shortlist, rows in zip(group, own, starmap(slice, bounds), strict=True):
            places, exact = _best(message, shortlist, solution.support, prediction.scores[rows], size)
            yield Scores(
                [solution.support.columns[place] for place in places],
                prediction.scores[rows].take(places, 1),
                places,
                [places.index(place) for place in exact if place in places],
                readings.of_rows(rows),
                pairs[rows].take(places, 1),
                solution,
                prediction.of_rows(rows),
                fit,
            )


def _solution(index: ProjectIndex, shortlist: Shortlist, fit: ProjectFit) -> Solution:
    runtime = index.model.runtime
    if shortlist.whole:
        return shortlist.whole.solution(index.encodings, runtime, fit.spec)
    with_texts = [column for column in shortlist.columns if column.examples or column.descriptors]
    return Solution(Support(with_texts, index.encodings, runtime), fit.spec)


def _best(
    message: Message, shortlist: Shortlist, support: Support, scores: Floats, size: int
) -> tuple[list[int], list[int]]:
    """The places of the classes that go on, and of those that store the query's very text."""
    whole = message.readings[0].encoding.text
    exact = support.exact_matches(whole) or support.exact_matches(message.query.text)
    best = scores.max(0)
    best.put(exact, np.inf)
    ranked = (-best).argsort(kind="stable").tolist()
    if by_pattern := shortlist.by_pattern:
        owners = [column.owner and column.owner.id for column in support.columns]
        ranked.sort(key=lambda place: place not in exact and owners[place] not in by_pattern)
    places = [place for place in ranked if support.can_win[place]][:size]
    return places + [place for place in ranked if not support.can_win[place]], exact
