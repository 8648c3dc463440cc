"""Step 3: the ridge scores each reading against each class, and the best classes go on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from intently_models.arrays import Floats
from intently_models.engine.index import ProjectIndex
from intently_models.engine.reading import Message
from intently_models.engine.retrieval import Shortlist
from intently_models.engine.support import Column, Solution, Support
from intently_models.runtime.background import distance_ratios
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
    distance_ratios: Floats  # [n_reading, n_class], against the background
    solution: Solution
    prediction: Prediction  # for all the classes that were scored
    fit: ProjectFit

    def nearest_examples(self, reading: int, place: int, count: int) -> list[tuple[str, float]]:
        cosines, rows = self.prediction.cosines[reading], self.solution.support.rows
        own = [(text, cosines.item(rows[text])) for text in self.columns[place].examples]
        return sorted(own, key=lambda pair: (-pair[1], pair[0]))[:count]


def regress(index: ProjectIndex, message: Message, shortlist: Shortlist, size: int) -> Scores:
    runtime = index.model.runtime
    fit = shortlist.sample.fit(index.encodings, runtime)
    if shortlist.whole:
        solution = shortlist.whole.solution(index.encodings, runtime, fit.spec)
    else:
        with_texts = [column for column in shortlist.columns if column.examples or column.descriptors]
        solution = Solution(Support(with_texts, index.encodings, runtime), fit.spec)
    readings = runtime.format.features([reading.encoding for reading in message.readings])
    support, prediction = solution.support, solution.predict(readings)

    whole = message.readings[0].encoding.text
    exact = support.exact_matches(whole) or support.exact_matches(message.query.text)
    best = prediction.scores.max(0)
    best.put(exact, np.inf)
    ranked = (-best).argsort(kind="stable").tolist()
    columns = support.columns
    if by_pattern := shortlist.by_pattern:
        ranked.sort(
            key=lambda place: (
                place not in exact and getattr(columns[place].owner, "id", None) not in by_pattern
            )
        )
    places = [place for place in ranked if support.can_win[place]][:size]
    places += [place for place in ranked if not support.can_win[place]]
    return Scores(
        [columns[place] for place in places],
        prediction.scores.take(places, 1),
        places,
        [places.index(place) for place in exact if place in places],
        readings,
        distance_ratios(readings, solution.centres[places], runtime.background),
        solution,
        prediction,
        fit,
    )
