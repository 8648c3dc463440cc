"""Step 4: the matcher takes a closer look at the leading readings, where that could change the answer.

It aligns their words with those of the classes that could win. If it has an encoder of its own, which errs on
other texts than the first, the ridge scores them again with both.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from intently_models.arrays import Floats, sigmoid
from intently_models.engine.index import ProjectIndex
from intently_models.engine.reading import Message
from intently_models.engine.regression import Scores
from intently_models.runtime import Candidate, Encoding
from intently_models.tags import NEGATED, RELEVANT

MOST_READINGS = 3
CONTENDERS = 4
SIGN_OF_NEGATION = 0.05  # of the tagger's


class Matches(NamedTuple):
    """Each is [n_reading, n_class], and 0 for a reading that the matcher did not read."""

    scores: Floats  # what it adds to the ridge's
    is_judged: Floats  # 1 where the matcher said whether the reading is opposed to the class's examples
    opposed: Floats  # the probability of that


class _CloseCall(NamedTuple):
    encoding: Encoding
    scores: Scores
    row: int
    matches: Matches


def match(
    index: ProjectIndex, messages: Sequence[Message], all_scores: Sequence[Scores], shots: int
) -> list[Matches]:
    """With no `shots`, it reads nothing. Its own encoder reads all the messages' close calls together."""
    runtime, all_matches, close_calls = index.model.runtime, [], []
    spec, encoder = runtime.manifest.matcher, runtime.manifest.matcher_encoder
    for message, scores in zip(messages, all_scores, strict=True):
        all_matches.append(matches := Matches(*np.zeros((3, *scores.scores.shape), np.float32)))
        for rank, (row, lead) in enumerate(_leading_readings(scores) if shots else ()):
            encoding = message.readings[row].encoding
            if lead < (spec.clear_margin or np.inf) or scores.readings.tags[row, NEGATED] >= SIGN_OF_NEGATION:
                _align(index, encoding, scores, row, shots, matches)
            # It costs twice what the first encoder does, so it reads only the best reading and the whole.
            if encoder and 0 in (rank, row) and lead < encoder.margin:
                close_calls.append(_CloseCall(encoding, scores, row, matches))
    if encoder and close_calls:
        encodings = runtime.with_matcher_vectors([call.encoding for call in close_calls])
        vectors = runtime.format.matcher_vectors(encodings)
        for (_, scores, row, matches), vector in zip(close_calls, vectors, strict=True):
            similarities = scores.prediction.similarities.of_rows(slice(row, row + 1))
            [rescored] = scores.solution.rescore(similarities, vector[None], encoder.share)
            matches.scores[row] += rescored[scores.places] - scores.scores[row]
    return all_matches


def _leading_readings(scores: Scores) -> list[tuple[int, float]]:
    """Each one's row, and how far its best class leads the next."""
    ranked = [sorted(own, reverse=True) for own in scores.scores.tolist()]
    relevance = scores.readings.tags[:, RELEVANT].tolist()
    rows = sorted(range(len(ranked)), key=lambda row: -ranked[row][0] * relevance[row])[:MOST_READINGS]
    return [(row, ranked[row][0] - sum(ranked[row][1:2])) for row in rows]


def _align(
    index: ProjectIndex, reading: Encoding, scores: Scores, row: int, shots: int, matches: Matches
) -> None:
    """Fills in that row of the matches."""
    runtime = index.model.runtime
    spec = runtime.manifest.matcher
    places = np.argsort(-scores.scores[row], kind="stable")[: CONTENDERS if spec.clear_margin else None]
    outputs = runtime.match(reading, candidates(index, scores, row, places.tolist(), shots))
    added = spec.weight * (outputs[:, 0] - outputs[:, 0].max())
    matches.scores[row] = added.min()  # a class that it did not read cannot overtake one that it did
    matches.scores[row, places] = added
    if outputs.shape[1] > 1:
        matches.is_judged[row, places] = 1
        matches.opposed[row, places] = sigmoid(outputs[:, 1])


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
