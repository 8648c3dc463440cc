"""The head: a small network that judges each reading of a message against each class.

It reads scores and tags, and no encoder's states, so one head serves any encoder. `xp` is NumPy when serving,
and torch in training. The arrays may have a leading axis of messages.
"""

from collections import defaultdict
from collections.abc import Sequence
from types import ModuleType
from typing import NamedTuple, Self

import numpy as np

from intently_models.arrays import Array, sigmoid
from intently_models.artifact.manifest import HeadSpec
from intently_models.errors import ModelError
from intently_models.scoring.features import (
    DIRECT_FEATURES,
    FEATURES,
    PAIR_FEATURES,
    READING_FEATURES,
    UNUSUAL,
    USUAL,
)

ASKS, NEGATES, NEITHER = range(3)
SHARPNESS, TRUST, NEGATION, NO_REQUEST, SCOPE = range(5)  # a reading's outputs
TRAINED_SHARE = 0.2  # of the plain queries that it learns from, those that fit no class
MOST_CORRECTION = 4.0  # of a logit
ONE_LINER = 2.9  # the log of its tokens
_TYPICAL_LENGTH, *_PARTS = map(READING_FEATURES.index, ("typical length", "request", "clause"))
_NEGATED = FEATURES.index("negated alone")
_DIRECT, _UNUSUAL, _USUAL = (list(map(FEATURES.index, names)) for names in (DIRECT_FEATURES, UNUSUAL, USUAL))


class Evidence(NamedTuple):
    pairs: Array  # [n_reading, n_class, PAIR_FEATURES]
    readings: Array  # [n_reading, READING_FEATURES]
    logits: Array  # [n_reading, n_class]: the ridge's and the matcher's scores, at the project's scale
    padding: Array = 0.0  # [n_reading], far below 0 for a reading that only fills out a batch


class Judgement(NamedTuple):
    """Probabilities."""

    trust: Array  # [n_reading]: that it is the one to go by
    outcome: Array  # [n_reading, 3]: that by it the message ASKS for a class, only NEGATES some, or NEITHER
    leading: Array  # [n_reading, n_class]: the class that it asks for, if it asks for any
    asked: Array  # [n_reading, n_class]: that this part of the message asks for the class
    negated: Array  # [n_reading, n_class]: that it declines the class
    corrections: Array  # [n_reading, n_class]: what was added to the logits
    sharpening: Array  # [n_reading, 1]: the log of what they were multiplied by


class Head(NamedTuple):
    """Each matrix is [inputs, outputs], and its last row is a bias."""

    of_pairs: Array
    of_readings: Array
    attention: Array
    within_pair: Array
    across_classes: Array
    across_readings: Array
    pair_outputs: Array
    reading_outputs: Array
    direct: Array  # from how well the leading class fits, straight to the log odds of each way out of scope

    @classmethod
    def of(cls, spec: HeadSpec, xp: ModuleType = np) -> Self:
        if tuple(spec.features) != FEATURES:
            raise ModelError("The model's head reads other features than this release gives.")
        try:
            head = cls(**{name: np.array(rows, np.float32) for name, rows in spec.weights.items()})
            shapes = (2, 3, len(PAIR_FEATURES)), (2, len(READING_FEATURES)), (2, 3)
            head.judge(Evidence(*(np.zeros(shape, np.float32) for shape in shapes)))
        except (TypeError, ValueError, IndexError) as error:
            raise ModelError(f"The model's head has the wrong shape: {error}") from error
        return cls(*map(xp.asarray, head))

    def judge_each(self, messages: Sequence[Evidence]) -> list[Judgement]:
        """Those of one shape go together. Padding the others would change their last bits."""
        by_shape = defaultdict(list)
        for place, evidence in enumerate(messages):
            by_shape[evidence.logits.shape].append(place)
        judged: dict[int, Judgement] = {}
        for places in by_shape.values():
            pairs, readings, logits, _ = zip(*(messages[place] for place in places), strict=True)
            together = self.judge(Evidence(np.array(pairs), np.array(readings), np.array(logits)))
            judged |= {
                place: Judgement(*(part[row] for part in together)) for row, place in enumerate(places)
            }
        return [judged[place] for place in range(len(messages))]

    def judge(self, evidence: Evidence, xp: ModuleType = np) -> Judgement:
        pairs, readings, logits, padding = evidence
        shares = _softmax(logits, xp)

        def by_reading(hidden: Array) -> Array:
            """Mostly of its leading class."""
            return _weighted(shares, hidden)

        hidden = (_dense(pairs, self.of_pairs) + _dense(readings, self.of_readings)[..., None, :]).clip(0)
        rows = by_reading(hidden)
        attention = _softmax(_dense(rows, self.attention)[..., 0] + padding, xp)[..., None]
        columns, message = (attention[..., None] * hidden).sum(-3), (attention * rows).sum(-2)
        context = _dense(xp.concatenate([rows, rows - message[..., None, :]], -1), self.across_classes)
        across = _dense(columns, self.across_readings)[..., None, :, :]
        hidden = hidden + (_dense(hidden, self.within_pair) + context[..., None, :] + across).clip(0)

        of_pair, of_reading = (
            _dense(hidden, self.pair_outputs),
            _dense(by_reading(hidden), self.reading_outputs),
        )
        # Where the examples are long, the project's own fit has tried the ridge on whole texts like these.
        # The head has not, so there it corrects less, and trusts a part less.
        tried = (readings[..., _TYPICAL_LENGTH] - ONE_LINER).clip(0, 1)
        corrections = (1 - tried[..., None]) * _bounded(of_pair[..., 0], xp)
        sharpening = xp.tanh(of_reading[..., SHARPNESS, None])
        logits = xp.exp(sharpening) * logits + corrections
        log_prior = xp.log(1.001 - tried * readings[..., _PARTS].sum(-1)) + padding
        trust, leading = _softmax(of_reading[..., TRUST] + log_prior, xp), _softmax(logits, xp)
        outcome = self._outcome(xp.concatenate([by_reading(pairs), readings], -1), of_reading, tried, xp)
        chances = sigmoid(of_pair[..., 1:], xp)
        return Judgement(
            trust,
            outcome,
            leading,
            chances[..., 0] * leading,
            chances[..., 1],
            corrections,
            sharpening,
        )

    def _outcome(self, features: Array, outputs: Array, tried: Array, xp: ModuleType) -> Array:
        """Whether a reading is in scope is read off its fit. The network has a say only on an unusual one."""
        signs = xp.concatenate([features[..., _UNUSUAL], 1 - features[..., _USUAL]], -1)
        unusual = (1 - tried) * (2 * xp.amax(signs, -1) - 0.5).clip(0, 1)
        direct = features[..., _DIRECT]  # copied into rows below, or its batch would change its last bits
        ways = _dense(direct.flatten().reshape(direct.shape), self.direct)
        outside = xp.logaddexp(ways[..., 0], ways[..., 1]) + unusual * _bounded(outputs[..., SCOPE], xp)
        negates = outputs[..., NEGATION] + xp.log(features[..., _NEGATED].clip(0) + 1e-3)
        never = xp.zeros_like(outside)
        no_request = (unusual * sigmoid(outputs[..., NO_REQUEST], xp))[..., None]
        if_request = _softmax(xp.stack([never, negates, outside], -1), xp)
        return (1 - no_request) * if_request + no_request * xp.stack([never, never, never + 1], -1)


def _bounded(correction: Array, xp: ModuleType) -> Array:
    return MOST_CORRECTION * xp.tanh(correction / MOST_CORRECTION)


def _dense(inputs: Array, weights: Array) -> Array:
    return inputs @ weights[:-1] + weights[-1]


def _weighted(weights: Array, rows: Array) -> Array:
    return (weights[..., None, :] @ rows)[..., 0, :]


def _softmax(logits: Array, xp: ModuleType) -> Array:
    shares = xp.exp(logits - xp.amax(logits, -1)[..., None])
    return shares / shares.sum(-1)[..., None]
