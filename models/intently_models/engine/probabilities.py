"""Step 6, first part: from the head's judgement of each reading to the probabilities of the message."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from intently_models.arrays import Floats, sigmoid
from intently_models.engine.regression import Scores
from intently_models.engine.retrieval import Shortlist
from intently_models.scoring.features import PAIR_FEATURES
from intently_models.scoring.head import ASKS, NEGATES, NEITHER, TRAINED_SHARE, Evidence, Judgement

EXAMPLE_CONFIDENCE = 0.99
CONTESTED_CONFIDENCE = 0.6  # shared by several classes that store the very text
# Some queries of no class fit as well as any. Among those that fit well, only the choice of class ranks.
MOST_IN_SCOPE = 0.98
_SCORE = PAIR_FEATURES.index("score")

MatchedBy = Literal["example", "pattern", "model"]
Doubles = NDArray[np.float64]


class Probabilities(NamedTuple):
    classes: Doubles  # [n_class]: that it is right. What they lack of 1 is "none of these"
    by_reading: Doubles  # [n_reading, n_class]: how much each reading contributes to that
    asked: Floats  # [n_reading, n_class]: that this part asks for the class, whatever other parts do
    negated: Floats  # [n_class]
    only_negates: bool
    matched_by: MatchedBy


def probabilities(
    judgement: Judgement, evidence: Evidence, scores: Scores, shortlist: Shortlist, assumed_share: float
) -> Probabilities:
    """An owner's word comes before the model's: a stored example's very text, and then a pattern."""
    project = shortlist.project
    share = assumed_share if project.out_of_scope_share is None else project.out_of_scope_share
    totals = _outcome(judgement, share)
    leading = judgement.leading
    if project.multi_label:  # each label is a yes or a no of its own
        logits = scores.fit.spec.scale * (evidence.pairs[..., _SCORE] - scores.fit.even_score)
        leading = sigmoid(logits) * (1 - judgement.negated)
    asking = judgement.trust * judgement.outcome[:, ASKS] + np.float64(1e-30)
    by_reading = asking[:, None] / asking.sum() * leading
    classes = totals[ASKS] * by_reading.sum(0)
    asked, negated = judgement.asked, judgement.negated.max(0)
    model = Probabilities(classes, by_reading, asked, negated, totals[NEGATES] > 0.5, "model")

    if exact := scores.exact_matches:
        stated = np.isin(np.arange(len(classes)), exact)
        sure = (
            EXAMPLE_CONFIDENCE if project.multi_label or not exact[1:] else CONTESTED_CONFIDENCE / len(exact)
        )
        return _stated(model, (1 - EXAMPLE_CONFIDENCE) * classes + sure * stated, "example")
    if shortlist.by_pattern:
        stated = np.array(
            [bool(one.owner and one.owner.id in shortlist.by_pattern) for one in scores.columns]
        )
        if project.multi_label:
            return _stated(model, np.maximum(classes, stated), "pattern")
        return _stated(
            model, np.eye(len(classes))[np.where(stated, classes, -1).argmax()], "pattern"
        )._replace(asked=asked)
    return model


def _outcome(judgement: Judgement, share: float) -> Doubles:
    """That the message ASKS, NEGATES or does NEITHER, where that share of the queries is out of scope."""
    asks, negates, _ = judgement.trust.astype(float) @ judgement.outcome
    asks = min(asks, MOST_IN_SCOPE)
    totals = np.array([asks, negates, 1 - asks - negates]).clip(1e-30)
    totals[NEITHER] *= share / (1 - share) * (1 - TRAINED_SHARE) / TRAINED_SHARE  # Bayes, for another prior
    return np.asarray(totals / totals.sum())


def _stated(model: Probabilities, classes: Doubles, matched_by: MatchedBy) -> Probabilities:
    nothing = np.zeros_like(model.asked)
    return Probabilities(classes, np.zeros_like(model.by_reading), nothing, nothing[0], False, matched_by)
