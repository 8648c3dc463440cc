"""Fitting the ridge to one project: how much terms, vectors and names count, and how sharp its scores are.

Each example is left out in turn and predicted from the others. Settings that predict well weigh more, and the
model's defaults weigh most where there are few examples.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from intently_models.arrays import Array, Floats
from intently_models.artifact.manifest import RidgeSpec
from intently_models.scoring.features import LONG_TEXT
from intently_models.scoring.regression import Labels
from intently_models.scoring.ridge import invert, leave_one_out
from intently_models.scoring.texts import TextFeatures, Texts
from intently_models.tags import RELEVANT

# What is tried, as factors of the model's defaults: of the odds of a share, and of a weight.
SPELLING_FACTORS, SECOND_FACTORS, NAME_FACTORS = (
    (0.8, 1.6, 4.0, 11.0),
    (0.65, 4.0, 42.0),
    (0.0, 1.3, 3.3, 5.3),
)
SCALE_FACTORS = np.geomspace(0.5, 2, 11, dtype=np.float32)
EVEN_SCORES = np.linspace(
    0.25, 0.55, 7, dtype=np.float32
)  # at which an overlapping label is as likely as not
# The pull towards each default, in log loss for the square of a step from it. The first three are for each
# class: the more classes, the finer they are, and the more like those that the defaults were chosen on.
SPELLING_PULL, SECOND_PULL, NAME_PULL, SCALE_PULL = 0.04, 0.012, 0.03, 12.0
EVEN_EXAMPLES = 5  # with so many left out, the fit counts as much as the defaults
USUAL_ABSENT = (0.15, -2.5)  # the best score of a query of no class, and the log of its explained share
USUAL_SCORE_GAP, USUAL_EXPLAINED_GAP = 0.15, 0.3  # between a query of a class and one of none
EXPLAINED_WEIGHT = 0.4  # in a scope score
# Between the scope scores of a query of a class and one of none. Where classes are further apart than this,
# an absent class is easier to refuse than what users ask.
WIDEST_GAP = 0.75
SCOPE_PER_EXAMPLES = 0.1  # what any query's scope score gains, for each step in the log of a class's examples
EVEN_GAP_EXAMPLES = 20  # with so many left out, half the gap is believed: few examples are mostly tidy ones
NOISE = 0.05  # of a score
LINK_UNIT = 0.23  # so that scores and their logits are about as far apart
WRONG_LABELS = 0.005  # so that one mislabelled example does not blunt every confidence


class ProjectFit(NamedTuple):
    spec: RidgeSpec
    even_score: float  # for overlapping labels
    figures: dict[str, float]  # what the head may know of the project


def fit(features: TextFeatures, labels: Labels, default: RidgeSpec, overlapping: bool) -> ProjectFit:
    among, targets = Texts(features).among_themselves(), labels.targets
    examples = targets * ~labels.is_descriptor[:, None]
    tested = examples @ examples.sum(0) > examples.sum(1)  # its class has another example
    settings, pulls, scores, unexplained = [], [], [], []
    for spelling, second in product(SPELLING_FACTORS, SECOND_FACTORS):
        shares = _moved(default.spelling_weight, spelling), _moved(default.second_weight, second)
        spec = default.model_copy(update=dict(zip(("spelling_weight", "second_weight"), shares, strict=True)))
        inverse, names = invert(among.kernel(spec), spec), labels.name_cosines(among.cosines(spec))
        plain, of_names = leave_one_out(inverse, targets), names - leave_one_out(inverse, names)
        for factor in NAME_FACTORS:
            settings.append((*shares, factor * default.name_weight))
            steps = np.array([np.log(spelling), np.log(second), factor - 1])
            pulls.append(targets.shape[1] * steps**2 @ (SPELLING_PULL, SECOND_PULL, NAME_PULL))
            scores.append((plain + factor * default.name_weight * of_names)[tested])
            unexplained.append(1 / inverse.diagonal()[tested] - default.ridge)

    left_out, scales = np.array(scores), default.scale * SCALE_FACTORS
    evens = EVEN_SCORES if overlapping else EVEN_SCORES[3:4]
    losses = (
        _binary_losses(left_out, targets[tested], scales)
        if overlapping
        else _losses(link(left_out), targets[tested], scales)
    )
    pulled = np.add.outer(pulls, SCALE_PULL * np.log(SCALE_FACTORS) ** 2)
    log_weights = -losses - pulled[..., None]  # [setting, scale, even score]
    weights = np.exp(log_weights - log_weights.max())
    weights /= weights.sum()
    by_setting = weights.sum((1, 2))
    defaults = default.spelling_weight, default.second_weight, default.name_weight
    both = np.array([by_setting @ np.array(settings), defaults])
    spelling, second, name = np.average(both, 0, [tested.sum(), EVEN_EXAMPLES]).tolist()
    scale = float(np.exp(weights.sum((0, 2)) @ np.log(scales)))
    fitted = {"spelling_weight": spelling, "second_weight": second, "name_weight": name, "scale": scale}
    spec = default.model_copy(update=fitted)
    mean_scores, explained = np.tensordot(by_setting, left_out, 1), 1 - by_setting @ np.array(unexplained)
    cosines = among.cosines(spec)
    absent = _of_absent_classes(among.kernel(spec), cosines, labels, spec)
    figures = absent | _figures(features, labels, tested, cosines, mean_scores, explained, absent)
    figures |= {"scale": np.log(scale), **_of_scope(figures, int(tested.sum()))}
    figures["most examples"] = np.log1p(examples.sum(0).max())
    return ProjectFit(spec, float(weights.sum((0, 1)) @ evens), fitted | figures)


def link(scores: Floats) -> Floats:
    """From scores to logits. A score estimates a probability, so the ratio of two counts, and not their gap.

    Scores near zero are noise, and there it is linear.
    """
    return np.asarray(LINK_UNIT * np.log(np.logaddexp(0, scores.clip(-2) / NOISE)))


def scope_score(scores: Array, explained: Array) -> Array:
    """How well a query fits, from a class's score and the `log_share` that the examples explain."""
    return scores + EXPLAINED_WEIGHT * explained


def expected_outside(figures: dict[str, float], log_examples: Floats) -> Floats:
    """The scope score of a query of no class. More examples than the fit read explain any query better."""
    unread = (log_examples - figures["most examples"]).clip(0)
    return np.asarray(figures["outside"] + SCOPE_PER_EXAMPLES * unread)


def _of_scope(figures: dict[str, float], n_tested: int) -> dict[str, float]:
    """The scope score to expect of a query of no class, and how much higher that of the others is."""
    typical, absent = (
        scope_score(figures[f"{kind} score"], figures[f"{kind} explained"]) for kind in ("typical", "absent")
    )
    outside = max(absent, typical - WIDEST_GAP)
    belief = (1 + n_tested) / (1 + n_tested + EVEN_GAP_EXAMPLES)
    return {"outside": outside, "gap": belief * max(0, typical - outside)}


def log_share(explained: NDArray[np.floating]) -> Floats:
    return np.asarray(np.log(explained.clip(0) + 0.01), np.float32)


def _moved(share: float, factor: float) -> float:
    return factor * share / (factor * share + 1 - share)


def _losses(scores: Floats, targets: Floats, scales: Floats) -> Floats:
    """[n_setting, n_scale, 1], from scores [n_setting, n_text, n_class]."""
    margins, losses = scores - scores.max(-1, keepdims=True, initial=-1e9), []
    for scale in scales:
        shares = np.exp(scale * margins)
        losses.append(-np.log(np.vecdot(shares, targets) / shares.sum(-1) + WRONG_LABELS).sum(1))
    return np.stack(losses, 1)[..., None]


def _binary_losses(scores: Floats, targets: Floats, scales: Floats) -> Floats:
    """[n_setting, n_scale, n_even], where each label is a yes or a no."""
    doubtful = (scores.max(0, initial=0) > EVEN_SCORES[0] / 2) | (targets > 0)
    margins = (scores[:, doubtful][:, None] - EVEN_SCORES[:, None]) * (2 * targets[doubtful] - 1)
    return np.stack([np.log1p(np.exp(-scale * margins.clip(-2, 2))).sum(-1) for scale in scales], 1)


def _figures(
    features: TextFeatures,
    labels: Labels,
    tested: NDArray[np.bool_],
    cosines: Floats,
    scores: Floats,
    explained: Floats,
    absent: dict[str, float],
) -> dict[str, float]:
    """What a query of one of the classes is like, as far as the examples that were left out show it."""

    def typical(values: NDArray[np.generic], default: float) -> float:
        """Each class counts alike, however many examples it has."""
        return float((weights @ values + 3 * default) / (len(values) + 3))

    targets = labels.targets
    weights = targets[tested] @ (1 / targets[tested].sum(0).clip(1))
    weights *= len(weights) / max(1e-9, weights.sum())
    same = (targets[tested] @ targets.T > 0) & (np.arange(len(targets)) != np.flatnonzero(tested)[:, None])
    others = targets[tested] @ targets.T == 0
    return {
        "tested": np.log1p(tested.sum()),
        "accuracy": typical(targets[tested][np.arange(len(scores)), scores.argmax(1)], 0.8),
        "typical score": typical(scores.max(1), absent["absent score"] + USUAL_SCORE_GAP),
        "typical explained": typical(log_share(explained), absent["absent explained"] + USUAL_EXPLAINED_GAP),
        "typical nearest": typical(np.where(same, cosines[tested], 0).max(1), 0.7),
        "typical rival": typical(np.where(others, cosines[tested], 0).max(1), 0.4),
        "typical length": typical(np.log(features.n_token[tested].clip(max=LONG_TEXT)), 2.2),
        "typical relevance": typical(features.tags[tested, RELEVANT], 0.9),
    }


def _of_absent_classes(kernel: Floats, cosines: Floats, labels: Labels, spec: RidgeSpec) -> dict[str, float]:
    """What a query of the project's field that fits no class is like: each class is left out in turn."""
    inverse, start = invert(kernel, spec), spec.name_weight * labels.name_cosines(cosines)
    weights, figures, shares = inverse @ (labels.targets - start), [USUAL_ABSENT], [1.0]
    for place, is_own in enumerate(labels.targets.T > 0):
        if len(rows := np.flatnonzero(is_own)):
            covariance = np.linalg.inv(inverse[np.ix_(rows, rows)])
            scores = np.delete(labels.targets[rows] - covariance @ weights[rows], place, 1)
            explained = log_share(1 + spec.ridge - covariance.diagonal())
            figures.append((scores.max(1, initial=0).mean(), explained.mean()))
            shares.append(1 - is_own.mean())  # what is left without the class must resemble the project
    score, explained = np.average(figures, 0, shares).tolist()
    return {"absent score": score, "absent explained": explained}
