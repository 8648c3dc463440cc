"""Step 4: the matcher takes a closer look at the leading readings, where that could change the answer.

It aligns their words with those of the classes that could win. If it has an encoder of its own, which errs on
other texts than the first, it also scores them by that.
"""

from typing import NamedTuple

import numpy as np

from intently_models.arrays import Floats
from intently_models.engine.index import ProjectIndex
from intently_models.engine.reading import Message
from intently_models.engine.regression import Scores
from intently_models.runtime import Candidate
from intently_models.tags import NEGATED, RELEVANT

MOST_READINGS = 3
CONTENDERS = 4
SIGN_OF_NEGATION = 0.05  # of the tagger's


class Matches(NamedTuple):
    """Each is [n_reading, n_class], and 0 for a reading that the matcher did not read."""

    scores: Floats  # what it adds to the ridge's
    is_judged: Floats  # 1 where the matcher said whether the reading is opposed to the class's examples
    opposed: Floats  # the probability of that


def match(index: ProjectIndex, message: Message, scores: Scores, shots: int) -> Matches:
    """With no `shots`, it reads nothing."""
    runtime, tags = index.model.runtime, scores.readings.tags
    spec, encoder = runtime.manifest.matcher, runtime.manifest.matcher_encoder
    matches = Matches(*np.zeros((3, *scores.scores.shape), np.float32))
    merits = scores.scores.max(1) * tags[:, RELEVANT]
    for row in np.argsort(-merits, kind="stable")[: MOST_READINGS * bool(shots)].tolist():
        encoding, own = message.readings[row].encoding, scores.scores[row]
        places = np.argsort(-own, kind="stable")[: CONTENDERS if spec.clear_margin else None]
        lead = own[places[0]] - (own[places[1]] if places[1:].size else 0)
        if lead < (spec.clear_margin or np.inf) or tags[row, NEGATED] >= SIGN_OF_NEGATION:
            outputs = runtime.match(encoding, candidates(index, scores, row, places.tolist(), shots))
            added = spec.weight * (outputs[:, 0] - outputs[:, 0].max())
            matches.scores[row] = added.min()  # a class that it did not read cannot overtake one that it did
            matches.scores[row, places] = added
            if outputs.shape[1] > 1:
                matches.is_judged[row, places] = 1
                matches.opposed[row, places] = (1 + np.tanh(outputs[:, 1] / 2)) / 2
        if encoder and lead < encoder.margin:
            vectors = runtime.format.matcher_vectors(runtime.with_matcher_vectors([encoding]))
            [rescored] = scores.solution.rescore(scores.prediction.similarities.of_row(row), vectors)
            matches.scores[row] += encoder.share * (rescored[scores.places] - own)
    return matches


def candidates(
    index: ProjectIndex, scores: Scores, reading: int, places: list[int], shots: int
) -> list[Candidate]:
    """Each of those classes, with its examples nearest to the reading."""
    groups = [
        (
            [text for text, _ in scores.nearest_examples(reading, place, shots)],
            scores.columns[place].descriptors,
        )
        for place in places
    ]
    found = index.encodings.load([text for group in groups for texts in group for text in texts])
    return [Candidate(*([found[text] for text in texts] for texts in group)) for group in groups]
